add_library(lanewise-cycles MODULE)
lanewise_configure_target(lanewise-cycles Plugin.cpp HOT LINK LanewiseCycleModel)
set_target_properties(lanewise-cycles PROPERTIES PREFIX "")
