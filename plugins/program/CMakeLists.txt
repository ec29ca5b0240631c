set(python_folder share/harness/python)

harness_add_plugin(program harness_program . causes ops trace)
target_link_libraries(harness_program
  PUBLIC harness_timeline harness_oplog harness_replay harness_gpu_models)
target_compile_definitions(harness_program PRIVATE
  HARNESS_TRACER_FROM_BIN="../${HARNESS_LIBRARY_DIR}/libharness_tracer.so"
  HARNESS_PYTHON_FROM_BIN="../${python_folder}")

set(probe ${PROJECT_SOURCE_DIR}/python/harness_probe.py)
configure_file(${probe} ${PROJECT_BINARY_DIR}/${python_folder}/harness_probe.py COPYONLY)
install(FILES ${probe} DESTINATION ${python_folder})
file(GLOB_RECURSE package CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/python
  ${PROJECT_SOURCE_DIR}/python/gpu_harness/*.py)
foreach(file IN LISTS package)
  set(copy ${PROJECT_BINARY_DIR}/${python_folder}/${file})
  add_custom_command(OUTPUT ${copy} DEPENDS ${PROJECT_SOURCE_DIR}/python/${file}
    COMMAND ${CMAKE_COMMAND} -E copy ${PROJECT_SOURCE_DIR}/python/${file} ${copy})
  list(APPEND copies ${copy})
endforeach()
add_custom_target(python_package DEPENDS ${copies})
add_dependencies(program harness_ops python_package)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/python/gpu_harness DESTINATION ${python_folder}
  FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)

if(TARGET harness_cupti)
  harness_ship_module(harness_tracer ${HARNESS_LIBRARY_DIR} tracer/injection.cpp
    tracer/event_writer.cpp ../common/timeline/timeline.cpp)
  set_target_properties(harness_tracer PROPERTIES UNITY_BUILD OFF HARNESS_HOT ON)
  add_dependencies(program harness_tracer)
  target_link_libraries(harness_tracer PRIVATE harness_cupti pthread)
  # It lives in other people's processes, which may bring an older C++ library of their own.
  target_link_options(harness_tracer PRIVATE -static-libstdc++ LINKER:-z,nodelete
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/tracer/exports.map)
endif()
