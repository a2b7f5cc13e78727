# lanewise_add_model(<target> MODEL <file>... [NAME <identifier>] [TRIPLE <triple>] [CPU <cpu>...]
#                    [OPTIONS <flag>...] [DEPENDS <file>...])
#
# Compiles the model into <target>, which becomes a static library unless it exists already.
# Several models make a chain, which is named after the first.
# The target and its users can include NAME.h, and link Lanewise::Runtime.

# Asks the compiler itself, since CMAKE_SYSTEM_PROCESSOR is only what a toolchain file claims.
function(_lanewise_find_triple result)
  get_property(triple GLOBAL PROPERTY LANEWISE_TOOLCHAIN_TRIPLE)
  if(NOT triple)
    set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
    try_compile(_lanewise_probe "${CMAKE_BINARY_DIR}/lanewise/probe"
      "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/target.c" OUTPUT_VARIABLE output)
    string(REGEX MATCH "lanewise-target=([a-z0-9_-]+)" match "${output}")
    set(triple "${CMAKE_MATCH_1}")
    if(NOT match)
      message(FATAL_ERROR "lanewise_add_model: ${CMAKE_C_COMPILER} compiles for none of "
        "Lanewise's targets")
    endif()
    if(triple STREQUAL "aarch64-linux-gnu" AND CMAKE_SYSTEM_NAME MATCHES "^Generic")
      set(triple aarch64-none-elf)
    endif()
    set_property(GLOBAL PROPERTY LANEWISE_TOOLCHAIN_TRIPLE ${triple})
  endif()
  set(${result} ${triple} PARENT_SCOPE)
endfunction()

# The core of the last -mcpu in the C flags. Empty for `native`, for a pair such as
# cortex-a76.cortex-a55, and if a `+no...` removes an extension.
function(_lanewise_find_cpu result)
  set(${result} "" PARENT_SCOPE)
  if(CMAKE_C_FLAGS MATCHES ".*-mcpu=([^ +]+)([^ ]*)")
    set(core ${CMAKE_MATCH_1})
    if(NOT "${core}${CMAKE_MATCH_2}" MATCHES "^native|\\.|\\+no")
      set(${result} ${core} PARENT_SCOPE)
    endif()
  endif()
endfunction()

function(lanewise_add_model target)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "NAME;TRIPLE" "MODEL;CPU;OPTIONS;DEPENDS")
  if(DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "lanewise_add_model: unknown arguments: ${ARG_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT ARG_MODEL)
    message(FATAL_ERROR "lanewise_add_model: MODEL must name a file")
  endif()
  set(models "")
  foreach(given IN LISTS ARG_MODEL)
    get_filename_component(model "${given}" ABSOLUTE)
    list(APPEND models "${model}")
  endforeach()
  list(GET models 0 model)

  if(TARGET ${target})
    get_filename_component(stem "${model}" NAME_WLE)
  else()
    set(stem ${target})
    add_library(${target} STATIC)
    set_target_properties(${target} PROPERTIES LINKER_LANGUAGE C)
  endif()
  if(NOT ARG_NAME)
    string(MAKE_C_IDENTIFIER "${stem}" ARG_NAME)
  endif()
  if(TARGET ${target}.${ARG_NAME})
    message(FATAL_ERROR "lanewise_add_model: ${target} already has a model named ${ARG_NAME}; "
      "give this one another NAME")
  endif()

  if(NOT ARG_TRIPLE)
    _lanewise_find_triple(ARG_TRIPLE)
  endif()
  if(NOT ARG_CPU AND ARG_TRIPLE MATCHES "^(aarch|arm)64")
    _lanewise_find_cpu(ARG_CPU)
  endif()
  if(ARG_CPU)
    list(JOIN ARG_CPU "," cpus)
    list(APPEND ARG_OPTIONS --cpu ${cpus})
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/lanewise/${target}.models")
  set(outputs "${folder}/${ARG_NAME}.o" "${folder}/${ARG_NAME}.h")
  add_custom_command(OUTPUT ${outputs}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND Lanewise::lanewise compile ${models} -o "${folder}/${ARG_NAME}.o"
            --name ${ARG_NAME} --target ${ARG_TRIPLE} ${ARG_OPTIONS}
    DEPENDS ${models} "$<TARGET_FILE:Lanewise::lanewise>" ${ARG_DEPENDS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Compiling model ${ARG_NAME} for ${ARG_TRIPLE}"
    VERBATIM)
  # A custom command is visible only in its own directory, and ${target} may be in another.
  add_custom_target(${target}.${ARG_NAME} DEPENDS ${outputs})
  add_dependencies(${target} ${target}.${ARG_NAME})
  set_source_files_properties(${outputs} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
  target_sources(${target} PRIVATE ${outputs})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")

  set(libraries $<BUILD_INTERFACE:Lanewise::Runtime>)
  # Code for x86-64 may call fmaf and its like.
  if(NOT ARG_TRIPLE MATCHES "^(aarch|arm)64")
    list(APPEND libraries m)
  endif()
  # CMake forbids mixing the plain and keyword forms of target_link_libraries on one target. The
  # caller may use either, so set the properties directly.
  foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
    set_property(TARGET ${target} APPEND PROPERTY ${property} ${libraries})
  endforeach()
endfunction()
