file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
harness_ship_module(harness_ops ${HARNESS_LIBRARY_DIR} ${sources})
harness_embed(products/h100.txt)
target_include_directories(harness_ops PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(harness_ops PRIVATE harness_random)
set_target_properties(harness_ops PROPERTIES HARNESS_HOT ON DISABLE_PRECOMPILE_HEADERS ON)
# Neither changes a result, and loops with a choice or a root do not vectorise without them.
target_compile_options(harness_ops PRIVATE -fno-trapping-math -fno-math-errno)
# It lives in other people's processes, beside their copies of the same libraries.
target_link_options(harness_ops PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--gc-sections)
