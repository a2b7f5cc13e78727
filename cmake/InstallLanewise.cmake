# What `cmake --install` puts where. No installed file names the prefix, so it can be moved.
# The component Application needs no MLIR headers or C++ compiler; Compiler adds the libraries.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Lanewise)
set(runtime_dir ${CMAKE_INSTALL_DATADIR}/lanewise/runtime)
set(templates ${PROJECT_SOURCE_DIR}/cmake/package)
set(configured ${PROJECT_BINARY_DIR}/package)

get_property(libraries GLOBAL PROPERTY LANEWISE_LIBRARIES)
set(linked lanewise lanewise-delegate lanewise-opt LanewiseC LanewisePlugin)
add_custom_target(distribution)
add_dependencies(distribution ${linked} LanewiseRuntime ${libraries})
set_target_properties(${linked} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# For applications.

install(TARGETS lanewise COMPONENT Application)
install(TARGETS LanewiseRuntime EXPORT LanewiseCompiler COMPONENT Application)
install(DIRECTORY include/lanewise/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lanewise
  COMPONENT Application FILES_MATCHING REGEX "include/lanewise/[a-z_]+\\.h$"
  REGEX "include/lanewise/[A-Z][^/]*$" EXCLUDE)
install(DIRECTORY lib/Runtime/ DESTINATION ${runtime_dir}
  COMPONENT Application FILES_MATCHING PATTERN "*.[ch]")
install(FILES LICENSE TYPE DOC COMPONENT Application)

configure_package_config_file(${templates}/LanewiseConfig.cmake.in ${configured}/LanewiseConfig.cmake
  INSTALL_DESTINATION ${package_dir}
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR runtime_dir)
write_basic_package_version_file(${configured}/LanewiseConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES
  ${configured}/LanewiseConfig.cmake
  ${configured}/LanewiseConfigVersion.cmake
  ${templates}/LanewiseAddModel.cmake
  ${templates}/LanewiseRuntime.cmake
  ${templates}/target.c
  DESTINATION ${package_dir} COMPONENT Application)

file(RELATIVE_PATH pkgconfig_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pkgconfig_to_prefix ${pkgconfig_to_prefix})
configure_file(${templates}/lanewise-runtime.pc.in ${configured}/lanewise-runtime.pc @ONLY)
install(FILES ${configured}/lanewise-runtime.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT Application)

# For other runtimes.

install(TARGETS lanewise-delegate COMPONENT Application)
install(DIRECTORY tools/litert-delegate/library/ DESTINATION ${CMAKE_INSTALL_DATADIR}/lanewise/litert
  COMPONENT Application)
if(TARGET LanewiseOnnxRuntime)
  add_dependencies(distribution LanewiseOnnxRuntime)
  install(TARGETS LanewiseOnnxRuntime DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT Compiler)
endif()

# For other compilers.

foreach(library LanewiseBase LanewiseC LanewisePlugin ${libraries})
  string(REGEX REPLACE "^Lanewise" "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
endforeach()
# Lanewise::Runtime is the one that the user's toolchain builds.
set_target_properties(LanewiseRuntime PROPERTIES EXPORT_NAME PrebuiltRuntime)

install(TARGETS LanewiseC EXPORT LanewiseC COMPONENT Compiler
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT LanewiseC NAMESPACE Lanewise:: DESTINATION ${package_dir} COMPONENT Compiler)

install(TARGETS LanewiseBase LanewisePlugin lanewise-opt ${libraries}
  EXPORT LanewiseCompiler COMPONENT Compiler
  LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT Compiler
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT LanewiseCompiler NAMESPACE Lanewise:: DESTINATION ${package_dir} COMPONENT Compiler)
install(DIRECTORY include/lanewise TYPE INCLUDE COMPONENT Compiler)
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/lanewise TYPE INCLUDE COMPONENT Compiler
  FILES_MATCHING PATTERN "*.h.inc" PATTERN Import EXCLUDE)
