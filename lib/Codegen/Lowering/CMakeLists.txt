add_lanewise_library(LanewiseCodegen
  CustomCalls.cpp
  InsertHooks.cpp
  LowerABI.cpp
  Pipeline.cpp
  LINK LanewiseNeon LanewiseNormalize LanewiseVectorizer
  )
