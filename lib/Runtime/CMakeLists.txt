add_library(LanewiseRuntime STATIC call.c message.c model.c tensor.c)
set_target_properties(LanewiseRuntime PROPERTIES
  OUTPUT_NAME lanewise-runtime C_STANDARD 11 C_EXTENSIONS OFF)
target_include_directories(LanewiseRuntime PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_options(LanewiseRuntime PRIVATE -Wall -Wextra -Wpedantic)
