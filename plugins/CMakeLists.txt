file(GLOB plugins CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */plugin.cpp)
list(TRANSFORM plugins REPLACE /plugin.cpp "")

# scripts/run builds only the plugins that it uses.
set(build_missing ${PROJECT_BINARY_DIR}/${HARNESS_PLUGIN_DIR}/build-missing)
list(JOIN plugins " " plugin_names)
configure_file(../cmake/build-missing.sh ${build_missing} @ONLY)
install(CODE "execute_process(COMMAND [[${build_missing}]] COMMAND_ERROR_IS_FATAL ANY)")

add_subdirectory(common)
foreach(plugin IN LISTS plugins)
  add_subdirectory(${plugin})
endforeach()
