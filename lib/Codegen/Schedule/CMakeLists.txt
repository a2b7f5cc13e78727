add_lanewise_library(LanewiseSchedule
  Chain.cpp
  OpenSlots.cpp
  OutlineKernels.cpp
  PlanWorkspace.cpp
  RunInStrips.cpp
  ShareKernels.cpp
  StripLoop.cpp
  LINK LanewiseCost
  )
