harness_add_plugin(multigpu-scaling harness_scaling . cases causes charts logs model ranks topology workloads)
target_link_libraries(harness_scaling PUBLIC harness_mlp PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(harness_scaling PRIVATE
  HARNESS_LIBRARIES_FROM_BIN="../${HARNESS_LIBRARY_DIR}")

add_dependencies(multigpu-scaling cuda-device) # its ranks may run on other machines

# Each is loaded on demand, so the plugin loads on a machine that lacks what it links.
function(harness_add_backend name source)
  harness_ship_module(${name} ${HARNESS_LIBRARY_DIR} backends/${source})
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE harness_base ${ARGN})
  set_target_properties(${name} PROPERTIES DISABLE_PRECOMPILE_HEADERS ON) # their libraries bring flags
  add_dependencies(multigpu-scaling ${name})
endfunction()

if(HARNESS_HAS_MPI)
  harness_add_backend(harness_mpi mpi.cpp MPI::MPI_CXX)
endif()
if(HARNESS_HAS_CUDA)
  harness_add_backend(harness_gpu_rank gpu_rank.cpp CUDA::cudart)
endif()
if(HARNESS_HAS_NCCL)
  harness_add_backend(harness_nccl nccl.cpp CUDA::cudart ${NCCL_LIBRARY})
  target_include_directories(harness_nccl SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
endif()
