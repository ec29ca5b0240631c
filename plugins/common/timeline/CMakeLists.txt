harness_sources(sources . split causes)
add_library(harness_timeline STATIC ${sources})
target_link_libraries(harness_timeline PUBLIC harness_kernel_names)

harness_sources(sources readers)
add_library(harness_trace_readers STATIC ${sources})
target_link_libraries(harness_trace_readers
  PUBLIC harness_timeline
  PRIVATE simdjson::simdjson SQLite::SQLite3 ZLIB::ZLIB)
set_target_properties(harness_timeline harness_trace_readers PROPERTIES HARNESS_HOT ON)
