add_lanewise_library(LanewiseSupport
  Diagnostics.cpp
  Files.cpp
  Npy.cpp
  Progress.cpp
  Storage.cpp)
