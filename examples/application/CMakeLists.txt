cmake_minimum_required(VERSION 3.20)
project(Camera LANGUAGES C)

find_package(Lanewise 0.1 REQUIRED)

add_executable(camera camera.c)

option(CAMERA_SPEAKS_DLPACK "Take the frame as a DLPack tensor; needs dlpack/dlpack.h" OFF)
if(CAMERA_SPEAKS_DLPACK)
  target_compile_definitions(camera PRIVATE CAMERA_SPEAKS_DLPACK)
endif()

# A library of its own, which other targets could link too.
lanewise_add_model(shrink MODEL shrink.mlir OPTIONS --strided --threads --profile)
target_link_libraries(camera PRIVATE shrink)

# Compiled straight into the program.
lanewise_add_model(camera MODEL exposure.mlir)
