add_lanewise_library(LanewiseMachineCode
  MachineCode.cpp
  ScheduleGraph.cpp
  Scheduler.cpp
  HOT
  )

add_lanewise_library(LanewiseSignature
  Signature.cpp
  LINK LanewiseLWDialect LanewiseSupport
  )

add_lanewise_library(LanewiseTarget
  Archive.cpp
  Descriptor.cpp
  EntryPoints.cpp
  Extensions.cpp
  Header.cpp
  ModelInterface.cpp
  ObjectFile.cpp
  SharedLibrary.cpp
  Target.cpp
  LINK LanewiseMachineCode LanewiseCodegenOptions LanewiseRuntime LanewiseSignature
  )
