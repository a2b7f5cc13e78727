add_lanewise_library(LanewiseMachineCode
  Immediates.cpp
  Instructions.cpp
  LittlePipeline.cpp
  MachineCode.cpp
  ModelledPipeline.cpp
  Reloads.cpp
  ScheduleGraph.cpp
  Scheduler.cpp
  SplitLoads.cpp
  HOT
  )

add_lanewise_library(LanewiseSignature
  Signature.cpp
  LINK LanewiseLWDialect LanewiseSupport
  )

add_lanewise_library(LanewiseTarget
  Archive.cpp
  BoxFunction.cpp
  Descriptor.cpp
  Dispatcher.cpp
  EntryPoints.cpp
  Extensions.cpp
  Header.cpp
  ModelInterface.cpp
  ObjectFile.cpp
  SharedLibrary.cpp
  Sharing.cpp
  SizeFunctions.cpp
  Target.cpp
  LINK LanewiseMachineCode LanewiseCodegenOptions LanewiseRuntime LanewiseSignature
  )
