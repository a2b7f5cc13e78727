add_lanewise_executable(lanewise-cycles lanewise-cycles.cpp LINK LanewiseCycleModel)

add_library(lanewise-cycles-plugin MODULE)
lanewise_configure_target(lanewise-cycles-plugin Plugin.cpp HOT LINK LanewiseCycleModel)
set_target_properties(lanewise-cycles-plugin PROPERTIES PREFIX "" OUTPUT_NAME lanewise-cycles)
