add_lanewise_library(LanewiseImportMLIR
  ImportMLIR.cpp
  MLIRLimits.cpp
  LINK LanewiseImport LanewiseSignature LanewiseTosaToLW)
