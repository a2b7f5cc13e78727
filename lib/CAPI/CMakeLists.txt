find_package(Threads REQUIRED)

add_library(LanewiseCObjects OBJECT)
lanewise_configure_target(LanewiseCObjects
  Artifact.cpp Compiler.cpp Containment.cpp Diagnostics.cpp Options.cpp SavedObject.cpp
  LINK LanewiseDriver Threads::Threads)
set_source_files_properties(Options.cpp PROPERTIES
  COMPILE_DEFINITIONS LANEWISE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(Containment.cpp PROPERTIES
  COMPILE_OPTIONS -fexceptions SKIP_PRECOMPILE_HEADERS ON)

add_library(LanewiseC SHARED)
target_link_libraries(LanewiseC PRIVATE LanewiseCObjects)
target_include_directories(LanewiseC INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(LanewiseC PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(LanewiseC PROPERTIES
  OUTPUT_NAME lanewise SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
