add_subdirectory(CycleModel)

add_lanewise_library(LanewiseBench
  Bench.cpp
  Instrument.cpp
  Kernels.cpp
  Page.cpp
  Report.cpp
  Stopwatch.cpp
  Trace.cpp
  LINK LanewiseCycleModel LanewiseDriver
  )
