add_lanewise_executable(lanewise-support-table lanewise-support-table.cpp
  LINK LanewiseImportONNX LanewiseImportTFLite LanewiseTosaToLW)
