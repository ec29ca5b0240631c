# The host and its tests alone, under AddressSanitizer and UndefinedBehaviorSanitizer.

set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -fno-omit-frame-pointer -g1)
add_compile_options(-w) # warnings are for the other builds; Clang raises some inside libstdc++
add_link_options(${sanitizers})
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(HARNESS_FUZZ)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/CompileTime.cmake) # whose headers need those flags too

add_subdirectory(harness)
if(HARNESS_FUZZ) # the readers of traces, and what they feed
  add_library(harness_kernel_names STATIC plugins/common/kernel_names.cpp)
  target_include_directories(harness_kernel_names PUBLIC plugins)
  target_link_libraries(harness_kernel_names PUBLIC harness_base)
  add_subdirectory(plugins/common/timeline)
endif()
enable_testing()
add_subdirectory(tests)
