add_library(harness_arithmetic STATIC
  arithmetic/evaluator.cpp arithmetic/exact.cpp arithmetic/gather.cpp arithmetic/packing.cpp arithmetic/program.cpp
  arithmetic/recipe.cpp arithmetic/scalar.cpp arithmetic/splits.cpp arithmetic/tensor_core.cpp
  arithmetic/tiles.cpp arithmetic/multiply.cpp arithmetic/slabs.cpp arithmetic/strided.cpp)
target_include_directories(harness_arithmetic PUBLIC ..)
target_link_libraries(harness_arithmetic PUBLIC harness_base OpenMP::OpenMP_CXX hwy::hwy)
# Tiles keep vectors in arrays, which scalable targets cannot. Older x86 targets lack FMA anyway.
target_compile_definitions(harness_arithmetic PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")

harness_sources(sources arithmetic/replay arithmetic/bounds)
add_library(harness_replay STATIC ${sources})
target_link_libraries(harness_replay PUBLIC harness_arithmetic)

harness_sources(sources oplog)
add_library(harness_oplog STATIC ${sources})
target_include_directories(harness_oplog PUBLIC ..)
target_link_libraries(harness_oplog PUBLIC harness_base)

add_library(harness_kernel_names STATIC kernel_names.cpp)
target_include_directories(harness_kernel_names PUBLIC ..)
target_link_libraries(harness_kernel_names PUBLIC harness_base)

harness_sources(sources causes)
add_library(harness_causes STATIC ${sources})
target_include_directories(harness_causes PUBLIC ..)
target_link_libraries(harness_causes PUBLIC harness_base)

add_subdirectory(timeline)

add_library(harness_gpu_models STATIC device/gpu_models.cpp)
target_link_libraries(harness_gpu_models PUBLIC harness_arithmetic)

add_library(harness_device STATIC
  device/cpu/cpu_device.cpp device/devices.cpp device/emulated/emulated_device.cpp
  device/host_memory_device.cpp device/timer.cpp)
target_compile_definitions(harness_device PRIVATE
  HARNESS_CUDA_FROM_BIN="../${HARNESS_LIBRARY_DIR}/libharness_cuda.so")
target_link_libraries(harness_device
  PUBLIC harness_arithmetic harness_causes harness_gpu_models
  PRIVATE PkgConfig::OpenBLAS ${CMAKE_DL_LIBS})

harness_sources(sources random)
add_library(harness_random STATIC ${sources})
target_link_libraries(harness_random PUBLIC harness_device)
# Highway includes a file again for each instruction set, and hot loops inline better in small files.
set_target_properties(harness_arithmetic harness_random PROPERTIES UNITY_BUILD OFF)

add_subdirectory(ops)

harness_sources(sources streams streams/causes)
add_library(harness_streams STATIC ${sources})
target_link_libraries(harness_streams PUBLIC harness_random)

harness_sources(sources mlp)
add_library(harness_mlp STATIC ${sources})
target_link_libraries(harness_mlp PUBLIC harness_random)

set_target_properties(harness_arithmetic harness_device harness_mlp harness_oplog harness_random
  harness_replay harness_streams PROPERTIES HARNESS_HOT ON)

if(HARNESS_HAS_CUDA AND TARGET CUDA::cupti) # loaded at run time: only headers and folder are needed
  add_library(harness_cupti STATIC timeline/cupti/client.cpp)
  target_include_directories(harness_cupti PUBLIC ..)
  target_include_directories(harness_cupti SYSTEM PUBLIC
    ${CUDAToolkit_INCLUDE_DIRS} $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(harness_cupti INTERFACE HARNESS_CUPTI)
  set_target_properties(harness_cupti PROPERTIES HARNESS_HOT ON)
  if(NOT SKBUILD) # a wheel looks elsewhere first
    get_filename_component(cupti_folder ${CUDA_cupti_LIBRARY} DIRECTORY)
    target_link_options(harness_cupti INTERFACE LINKER:-rpath,${cupti_folder})
  endif()
  target_link_libraries(harness_cupti PUBLIC ${CMAKE_DL_LIBS})
endif()

if(HARNESS_HAS_CUDA)
  harness_ship_module(harness_cuda ${HARNESS_LIBRARY_DIR}
    device/cuda/blas.cpp device/cuda/cuda_device.cpp device/cuda/kernels.cu
    device/cuda/lt_algorithms.cpp device/cuda/lt_product.cpp
    device/cuda/neighbours.cpp device/cuda/random.cpp device/cuda/random_kernels.cu
    device/cuda/stopwatch.cpp device/cuda/timer_kernels.cu device/cuda/tracer.cpp)
  target_include_directories(harness_cuda PRIVATE ..)
  # CMake 3.25 does not know CUDA_STANDARD 20.
  target_compile_options(harness_cuda PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;$<$<BOOL:${HARNESS_WERROR}>:--Werror=all-warnings>>")
  set_target_properties(harness_cuda PROPERTIES CUDA_STANDARD_REQUIRED OFF)
  # Where cuda_runtime.h is included, its overloads hide the C functions that the handles point to.
  set_target_properties(harness_cuda PROPERTIES UNITY_BUILD OFF DISABLE_PRECOMPILE_HEADERS ON HARNESS_HOT ON)
  target_link_libraries(harness_cuda PRIVATE
    harness_base CUDA::cudart CUDA::cublas CUDA::cublasLt CUDA::curand ${CMAKE_DL_LIBS})
  if(TARGET harness_cupti)
    target_link_libraries(harness_cuda PRIVATE harness_cupti)
  endif()
endif()
