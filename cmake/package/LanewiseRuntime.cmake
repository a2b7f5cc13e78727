# Lanewise::Runtime: the C runtime, built from its sources by the project's own toolchain.

if(NOT CMAKE_C_COMPILER_LOADED)
  enable_language(C)
endif()

function(_lanewise_add_runtime)
  # The prefix may hold characters that a glob would read as its own.
  string(REGEX REPLACE "[[*?]" "[\\0]" folder "${Lanewise_RUNTIME_SOURCE_DIR}")
  file(GLOB sources "${folder}/*.c")
  add_library(LanewiseRuntime STATIC EXCLUDE_FROM_ALL ${sources})
  add_library(Lanewise::Runtime ALIAS LanewiseRuntime)
  set_target_properties(LanewiseRuntime PROPERTIES OUTPUT_NAME lanewise-runtime C_STANDARD 11)
  target_include_directories(LanewiseRuntime PUBLIC "${Lanewise_INCLUDE_DIR}")
  if(CMAKE_SYSTEM_NAME MATCHES "^Generic")
    return()
  endif()

  set_target_properties(LanewiseRuntime PROPERTIES POSITION_INDEPENDENT_CODE ON)
  find_package(Threads QUIET)
  if(CMAKE_USE_PTHREADS_INIT)
    file(GLOB sources "${folder}/hosted/*.c")
    target_sources(LanewiseRuntime PRIVATE ${sources})
    target_link_libraries(LanewiseRuntime PRIVATE ${CMAKE_THREAD_LIBS_INIT})
  endif()
endfunction()

_lanewise_add_runtime()
