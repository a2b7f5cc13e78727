set(folder ${PROJECT_BINARY_DIR}/include/lanewise/Import/TOSA)
add_custom_command(OUTPUT ${folder}/Schema_generated.h
  COMMAND ${FLATC_EXECUTABLE} --cpp --scoped-enums -o ${folder}
          ${CMAKE_CURRENT_SOURCE_DIR}/Schema.fbs
  DEPENDS Schema.fbs)
add_custom_target(GenerateTOSASchema DEPENDS ${folder}/Schema_generated.h)
add_dependencies(LanewiseGeneratedHeaders GenerateTOSASchema)

add_lanewise_library(LanewiseImportTOSA
  Attributes.cpp
  Elements.cpp
  ReadTosa.cpp
  LINK LanewiseImport LanewiseLWDialect LanewiseSignature LanewiseTosaToLW)
target_include_directories(LanewiseImportTOSA SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR})
