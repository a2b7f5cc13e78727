add_lanewise_library(LanewiseRegistration
  Pipeline.cpp
  Registration.cpp
  LINK
  LanewiseCodegen
  LanewiseImportMLIR
  LanewiseLinalgToLW
  LanewiseLWToLinalg
  LanewiseOffload
  LanewiseSupport
  LanewiseTosaToLW
  )

add_lanewise_library(LanewiseDriver
  Arguments.cpp
  Calls.cpp
  Chain.cpp
  Commands.cpp
  Compiler.cpp
  ConstantSweeper.cpp
  Counts.cpp
  Model.cpp
  Packaging.cpp
  Pictures.cpp
  Seams.cpp
  SelfTest.cpp
  ShapeAdvice.cpp
  SourceIndex.cpp
  StridedPorts.cpp
  Summary.cpp
  TensorArguments.cpp
  Verify.cpp
  LINK
  LanewiseImportImage
  LanewiseImportONNX
  LanewiseImportTFLite
  LanewiseReference
  LanewiseRegistration
  LanewiseRunner
  )

find_library(LANEWISE_PNG_LIBRARY png REQUIRED)
find_library(LANEWISE_JPEG_LIBRARY turbojpeg REQUIRED)
target_link_libraries(LanewiseDriver PRIVATE ${LANEWISE_PNG_LIBRARY} ${LANEWISE_JPEG_LIBRARY})
