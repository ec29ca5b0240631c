add_subdirectory(common)

file(GLOB plugins CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */plugin.cpp)
list(TRANSFORM plugins REPLACE /plugin.cpp "")
foreach(plugin IN LISTS plugins)
  add_subdirectory(${plugin})
endforeach()

list(JOIN plugins " " plugins)
configure_file(../cmake/build-missing.sh ${PROJECT_BINARY_DIR}/${HARNESS_PLUGIN_DIR}/build-missing @ONLY)
