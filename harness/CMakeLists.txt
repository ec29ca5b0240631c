add_library(harness_sdk INTERFACE)
target_include_directories(harness_sdk INTERFACE include)

# What the built-in plugins share with the host.
harness_sources(sources support tensor timing)
add_library(harness_base STATIC ${sources})
target_include_directories(harness_base PUBLIC .)
target_compile_definitions(harness_base PUBLIC HARNESS_SDK_COMPILED)
set_target_properties(harness_base PROPERTIES HARNESS_HOT ON)
# Their plain loops over whole checkpoints are left to the vectoriser.
set_source_files_properties(tensor/difference.cpp tensor/tensor.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(harness_base
  PUBLIC harness_sdk fmt::fmt
  PRIVATE Boost::headers ICU::i18n ICU::uc nlohmann_json::nlohmann_json OpenSSL::Crypto
    PkgConfig::libzip PkgConfig::PCRE2)

include(../cmake/Embed.cmake)
harness_embed(report/report.css report/report.js starter/project/CMakeLists.txt
  starter/project/plugin.cpp starter/project/experiment.yaml starter/project/README.md)

harness_sources(sources analysis compare experiment report report/chart results
  runner/process runner/schedule runner/worker starter)
add_library(harness_host STATIC ${sources})
target_include_directories(harness_host PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(harness_host
  PUBLIC HARNESS_VERSION="${PROJECT_VERSION}"
  PRIVATE BOOST_DLL_USE_STD_FS HARNESS_PLUGINS_FROM_BIN="../${HARNESS_PLUGIN_DIR}")
target_link_libraries(harness_host
  PUBLIC harness_base
  PRIVATE Boost::headers nlohmann_json::nlohmann_json yaml-cpp::yaml-cpp ${CMAKE_DL_LIBS})

harness_sources(sources cli)
add_executable(harness ${sources})
target_link_libraries(harness PRIVATE harness_host CLI11::CLI11)
add_dependencies(product harness)
