# Compiler settings and the layout of the build tree, which is also the installed layout.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# -O2 builds much faster than -O3, and the hot loops are vectorised by hand.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Without -ffp-contract=off, g++ fuses a multiply and an add, and emulated bits come out wrong.
set(options -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
            -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 and 13 raise these inside the standard library, on correct code.
  list(APPEND options -Wno-restrict -Wno-maybe-uninitialized)
  list(APPEND options $<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>) # for merged files
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    list(APPEND options $<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
  endif()
endif()
if(HARNESS_WERROR)
  list(APPEND options -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${options}>")

set(HARNESS_LIBRARY_DIR lib/harness)
set(HARNESS_PLUGIN_DIR ${HARNESS_LIBRARY_DIR}/plugins)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# A shared library that is loaded at run time from `folder`, under the build or install root.
function(harness_add_module name folder)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  if(NOT HARNESS_SANITIZE) # where the sanitizer's own symbols are in the executable
    target_link_options(${name} PRIVATE LINKER:--no-undefined LINKER:--as-needed)
  endif()
endfunction()

# The same, as a part of the product: built for running, and installed.
function(harness_ship_module name folder)
  harness_add_module(${name} ${folder} ${ARGN})
  add_dependencies(product ${name})
  install(TARGETS ${name} DESTINATION ${folder})
endfunction()

# Every source file directly in the given folders.
function(harness_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB found CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# A built-in plugin: plugin.cpp, and the library `library` of all else in the given folders, which
# the unit tests link too.
function(harness_add_plugin name library)
  harness_sources(sources ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/plugin\\.cpp$")
  add_library(${library} STATIC ${sources})
  target_include_directories(${library} PUBLIC ${PROJECT_SOURCE_DIR}/plugins)
  target_link_libraries(${library} PUBLIC harness_base)
  set_property(GLOBAL APPEND PROPERTY HARNESS_PLUGIN_LIBRARIES ${library})
  harness_ship_module(${name} ${HARNESS_PLUGIN_DIR} plugin.cpp)
  target_link_libraries(${name} PRIVATE ${library})
endfunction()
