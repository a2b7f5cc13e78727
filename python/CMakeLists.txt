# The wheel: the extension module and the commands, around the compiler's self-contained library.
cmake_minimum_required(VERSION 3.21)
project(LanewisePython LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Unlike the newer RUNPATH, an RPATH also finds what the library itself needs.
add_link_options(LINKER:--disable-new-dtags)

find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(NOT Python_FOUND)
  message(FATAL_ERROR "Lanewise needs Python's headers; on Debian, install python3-dev.")
endif()
find_package(Threads REQUIRED)
find_package(nanobind CONFIG REQUIRED)

get_filename_component(root ${PROJECT_SOURCE_DIR} DIRECTORY)
include(cmake/BuildCompiler.cmake)

nanobind_add_module(_native STABLE_ABI NB_DOMAIN lanewise NB_SUPPRESS_WARNINGS NOMINSIZE
  native/Arrays.cpp native/Compiler.cpp native/Executable.cpp native/Module.cpp
  native/Resources.cpp)
target_compile_options(_native PRIVATE -Wall -Wextra)
target_link_libraries(_native PRIVATE Lanewise::Bundle Lanewise::Runtime Threads::Threads)
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/lib)
install(TARGETS _native DESTINATION lanewise)

foreach(command lanewise lanewise-opt)
  string(MAKE_C_IDENTIFIER ${command}_main main)
  add_executable(${command} native/command.c)
  target_compile_definitions(${command} PRIVATE LANEWISE_MAIN=${main})
  target_link_libraries(${command} PRIVATE Lanewise::Bundle)
  set_target_properties(${command} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS ${command} DESTINATION lanewise/bin)
endforeach()

install(CODE "set(bundle \"${bundle}\")")
install(SCRIPT cmake/InstallLibraries.cmake)
