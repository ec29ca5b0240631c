# What keeps the build short. Most of a file's compile time goes to the standard library and fmt.

find_program(CCACHE ccache)
if(CCACHE)
  # The base folder lets presets, clones and wheels share objects. The rest is for precompiled headers.
  foreach(language C CXX CUDA)
    set(CMAKE_${language}_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
  endforeach()
endif()

# Most code reads files and words findings. Only targets with loops over data, which set the property
# HARNESS_HOT, keep -O2. -Og compiles faster than -O0, which emits every inline function.
set(light $<IF:$<BOOL:${HARNESS_DEV}>,-Og,-O1>)
set(is_cold "$<NOT:$<BOOL:$<TARGET_PROPERTY:HARNESS_HOT>>>")
add_compile_options("$<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:C,CXX>,${is_cold}>:${light}>")

find_program(MOLD ld.mold)
if(HARNESS_DEV AND MOLD)
  add_link_options(-fuse-ld=mold)
endif()

if(NOT HARNESS_UNITY)
  return()
endif()

# A precompiled header serves only files with its own flags. So all get those of OpenMP and fmt,
# and there is one header for each level of optimisation.
add_library(harness_header_flags INTERFACE)
target_compile_options(harness_header_flags INTERFACE
  ${OpenMP_CXX_FLAGS} $<TARGET_PROPERTY:fmt::fmt,INTERFACE_COMPILE_OPTIONS>
  $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess> "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
target_link_libraries(harness_header_flags INTERFACE fmt::fmt)
file(CONFIGURE OUTPUT headers.cpp CONTENT "")
foreach(level cold hot)
  add_library(harness_${level}_headers OBJECT ${PROJECT_BINARY_DIR}/headers.cpp)
  target_link_libraries(harness_${level}_headers PRIVATE harness_header_flags)
  target_precompile_headers(harness_${level}_headers PRIVATE <algorithm> <array> <charconv> <chrono>
    <cmath> <deque> <filesystem> <fstream> <functional> <map> <memory> <numeric> <optional> <set>
    <span> <sstream> <string> <unordered_map> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)
endforeach()
set_target_properties(harness_hot_headers PROPERTIES HARNESS_HOT ON)

function(harness_share_headers target)
  get_target_property(is_hot ${target} HARNESS_HOT)
  set(level cold)
  if(is_hot)
    set(level hot)
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES harness_header_flags)
  target_precompile_headers(${target} REUSE_FROM harness_${level}_headers)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    target_compile_options(${target} PRIVATE -fPIC) # in place of -fPIE
  endif()
endfunction()

# Each folder's files are compiled as one, which is also what clang-tidy reads.
function(harness_merge_folders target directory)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  list(LENGTH sources count)
  if(count LESS 3)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

# Does both for the targets below `directory`. One opts out with UNITY_BUILD OFF, or with
# DISABLE_PRECOMPILE_HEADERS ON; only those that link a library of the project get the headers.
function(harness_shorten_builds directory)
  get_directory_property(children DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    get_directory_property(targets DIRECTORY ${child} BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
      get_target_property(merges ${target} UNITY_BUILD)
      if(NOT merges STREQUAL "OFF")
        harness_merge_folders(${target} ${child})
      endif()
      get_target_property(libraries ${target} LINK_LIBRARIES)
      get_target_property(opts_out ${target} DISABLE_PRECOMPILE_HEADERS)
      list(FILTER libraries INCLUDE REGEX "^(harness_|fmt::)")
      list(REMOVE_ITEM libraries harness_sdk harness_cupti) # which need no fmt
      if(libraries AND NOT opts_out)
        harness_share_headers(${target})
      endif()
    endforeach()
    harness_shorten_builds(${child})
  endforeach()
endfunction()
cmake_language(DEFER CALL harness_shorten_builds ${PROJECT_SOURCE_DIR})
