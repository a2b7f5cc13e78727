find_package(Threads REQUIRED)

add_library(LanewiseRuntime STATIC
  call.c
  hosted/pool.c
  hosted/trace.c
  machine.c
  message.c
  model.c
  original.c
  overlap.c
  sizes.c
  state.c
  tensor.c
  validate.c
  )
target_link_libraries(LanewiseRuntime PUBLIC ${CMAKE_THREAD_LIBS_INIT})
set_target_properties(LanewiseRuntime PROPERTIES
  OUTPUT_NAME lanewise-runtime C_STANDARD 11 C_EXTENSIONS OFF)
target_include_directories(LanewiseRuntime PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_options(LanewiseRuntime PRIVATE -Wall -Wextra -Wpedantic)
