add_lanewise_library(LanewiseRunner
  AArch64Call.cpp
  CallArena.cpp
  HostCall.cpp
  Linker.cpp
  ModelProcess.cpp
  LINK LanewiseReference LanewiseRuntime LanewiseTarget
  )
