add_lanewise_library(LanewiseImportImage
  Colour.cpp
  ImageModel.cpp
  ImageOptions.cpp
  Sampling.cpp
  LINK LanewiseGraphBuilder LanewiseImport LanewiseLWDialect LanewiseReference)
