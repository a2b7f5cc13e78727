add_lanewise_library(LanewiseCycleModel
  Core.cpp
  CycleModel.cpp
  Trace.cpp
  HOT
  )

add_lanewise_library(LanewiseBench
  Bench.cpp
  Kernels.cpp
  Page.cpp
  Report.cpp
  Stopwatch.cpp
  LINK LanewiseCycleModel LanewiseDriver
  )
