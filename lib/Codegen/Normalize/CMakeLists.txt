add_lanewise_library(LanewiseNormalize
  NormalizeLinalg.cpp
  StorageTypes.cpp
  )
