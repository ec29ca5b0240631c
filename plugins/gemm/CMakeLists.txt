harness_add_plugin(gemm harness_gemm . causes charts examine ladder times)
target_link_libraries(harness_gemm PUBLIC harness_device harness_kernel_names harness_replay)
# Neither flag changes a result, and a loop with a choice or a root does not vectorise without them.
set_source_files_properties(box_muller.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>;-fno-trapping-math;-fno-math-errno"
  SKIP_PRECOMPILE_HEADERS ON)
