add_lanewise_library(LanewiseOffload
  Offload.cpp
  Partition.cpp
  LINK LanewiseCodegen LanewiseTarget
  )
