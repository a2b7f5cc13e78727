add_lanewise_library(LanewiseImportMLIR
  ImportMLIR.cpp
  MLIRLimits.cpp
  PinShapes.cpp
  LINK LanewiseGraphBuilder LanewiseImport LanewiseImportTOSA LanewiseLinalgToLW
       LanewiseSignature LanewiseTosaToLW)
