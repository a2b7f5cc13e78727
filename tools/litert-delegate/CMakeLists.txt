add_lanewise_executable(lanewise-delegate
  Identity.cpp Library.cpp Manifest.cpp Parts.cpp lanewise-delegate.cpp LINK LanewiseDriver)
target_include_directories(lanewise-delegate SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR})

# The tool builds each delegate from these sources. Links give the build folder an install's layout.
include(GNUInstallDirs)
foreach(kind DATA INCLUDE)
  file(RELATIVE_PATH folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_${kind}DIR})
  set_property(SOURCE Library.cpp APPEND PROPERTY COMPILE_DEFINITIONS LANEWISE_${kind}_DIR="${folder}")
  get_filename_component(${kind} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${folder}/lanewise ABSOLUTE)
  file(MAKE_DIRECTORY ${${kind}})
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/library ${DATA}/litert SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/lib/Runtime ${DATA}/runtime SYMBOLIC)
foreach(header descriptor.h hosted.h runtime.h)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/lanewise/${header} ${INCLUDE}/${header} SYMBOLIC)
endforeach()

# For the warnings and the linter.
add_library(LanewiseDelegateObjects OBJECT library/delegate.c library/identity.c)
target_link_libraries(LanewiseDelegateObjects PRIVATE LanewiseRuntime)
target_compile_options(LanewiseDelegateObjects PRIVATE -Wall -Wextra -Wpedantic)
