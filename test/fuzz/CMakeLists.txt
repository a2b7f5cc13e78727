# An importer's schema, as classes that can be edited. They get a namespace of their own.
function(generate_editable_schema format namespace)
  set(schema ${PROJECT_SOURCE_DIR}/lib/Import/${format}/Schema.fbs)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
  file(READ ${schema} text)
  string(REGEX REPLACE "lanewise\\.[a-z_]+\\.schema" lanewise.fuzz.${namespace} text "${text}")
  file(CONFIGURE OUTPUT ${format}.fbs CONTENT "${text}")
  add_custom_command(OUTPUT ${format}_generated.h
    COMMAND ${FLATC_EXECUTABLE} --cpp --scoped-enums --reflect-types --gen-object-api ${format}.fbs
    DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${format}.fbs)
endfunction()
generate_editable_schema(TFLite schema)
generate_editable_schema(TOSA tosa_schema)

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

add_library(LanewiseFuzzing STATIC)
lanewise_configure_target(LanewiseFuzzing
  MutateGraph.cpp
  MutateONNX.cpp
  MutateTFLite.cpp
  MutateTosa.cpp
  Targets.cpp
  TFLite_generated.h
  TOSA_generated.h
  LINK LanewiseDriver)
target_include_directories(LanewiseFuzzing SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR} ${FLATBUFFERS_INCLUDE_DIR})
target_link_libraries(LanewiseFuzzing PRIVATE onnx_proto)

add_lanewise_executable(lanewise-mutate lanewise-mutate.cpp LINK LanewiseFuzzing)
if(LANEWISE_SANITIZE)
  add_lanewise_executable(lanewise-libfuzzer lanewise-libfuzzer.cpp LINK LanewiseFuzzing)
  target_link_options(lanewise-libfuzzer PRIVATE -fsanitize=fuzzer)
endif()
