add_lanewise_library(LanewiseCodegen
  InsertHooks.cpp
  LowerABI.cpp
  Pipeline.cpp
  LINK LanewiseNeon LanewiseNormalize LanewiseVectorizer
  )
