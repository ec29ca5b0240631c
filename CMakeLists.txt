cmake_minimum_required(VERSION 3.22)
project(harness VERSION 0.1.0 LANGUAGES C CXX)

set(HARNESS_CUDA AUTO CACHE STRING "Build the CUDA device: AUTO (if a toolkit is found), ON or OFF")
option(HARNESS_WERROR "Treat compiler warnings as errors" OFF)
option(HARNESS_TESTS "Build the tests and benchmarks" ON)
option(HARNESS_UNITY "Compile the files of each folder as one, with precompiled headers" ON)
option(HARNESS_DEV "Build for editing: light optimisation, and a program for each unit suite" OFF)
option(HARNESS_SANITIZE "Build the host and its tests alone, with ASan and UBSan" OFF)
option(HARNESS_FUZZ "With HARNESS_SANITIZE and Clang, build the libFuzzer targets" OFF)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)

add_custom_target(product) # all that running needs
if(HARNESS_SANITIZE)
  include(cmake/Sanitize.cmake)
  return()
endif()

include(cmake/CompileTime.cmake)
include(cmake/Cuda.cmake)
include(cmake/Ranks.cmake)

add_custom_target(cuda-device) # which scripts/run builds only where there is a driver
add_subdirectory(harness)
add_subdirectory(plugins)

if(HARNESS_HAS_CUDA)
  add_dependencies(cuda-device harness_cuda)
endif()
add_custom_target(cuda-parts) # all that includes a toolkit's headers
foreach(part harness_cuda harness_tracer harness_gpu_rank harness_nccl)
  if(TARGET ${part})
    add_dependencies(cuda-parts ${part})
  endif()
endforeach()

include(cmake/Package.cmake)
if(SKBUILD)
  include(cmake/Wheel.cmake)
endif()

if(HARNESS_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()
