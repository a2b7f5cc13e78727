add_lanewise_library(LanewiseTarget
  Descriptor.cpp
  Header.cpp
  MachineCode.cpp
  ModelInterface.cpp
  ObjectFile.cpp
  Signature.cpp
  Target.cpp
  LINK LanewiseCodegenOptions LanewiseLWDialect
  )
