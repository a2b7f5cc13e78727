set(folder ${PROJECT_BINARY_DIR}/include/lanewise/Import/TFLite)
add_custom_command(OUTPUT ${folder}/Schema_generated.h
  COMMAND ${FLATC_EXECUTABLE} --cpp --scoped-enums --reflect-types -o ${folder}
          ${CMAKE_CURRENT_SOURCE_DIR}/Schema.fbs
  DEPENDS Schema.fbs)
add_custom_target(GenerateTFLiteSchema DEPENDS ${folder}/Schema_generated.h)
add_dependencies(LanewiseGeneratedHeaders GenerateTFLiteSchema)

add_lanewise_library(LanewiseImportTFLite
  ConstantOps.cpp
  ControlOps.cpp
  CustomOps.cpp
  Detection.cpp
  DynamicRange.cpp
  ElementwiseOps.cpp
  FixedPoint.cpp
  Importer.cpp
  IndexingOps.cpp
  IntegerLSTM.cpp
  LayerOps.cpp
  Metadata.cpp
  ModelFile.cpp
  ModelImporter.cpp
  Node.cpp
  PartOps.cpp
  RecurrentOps.cpp
  ReductionOps.cpp
  Rules.cpp
  SelectionOps.cpp
  ShapeOps.cpp
  SignalOps.cpp
  Sparse.cpp
  SubgraphImporter.cpp
  Tensors.cpp
  LINK LanewiseGraphBuilder LanewiseImport LanewiseLWDialect LanewiseQuant
       LanewiseReference)
target_include_directories(LanewiseImportTFLite SYSTEM PRIVATE ${FLATBUFFERS_INCLUDE_DIR})
# With locales, FlexBuffers would need a library as well as its headers.
set_source_files_properties(Detection.cpp PROPERTIES
  COMPILE_DEFINITIONS FLATBUFFERS_LOCALE_INDEPENDENT=0)
