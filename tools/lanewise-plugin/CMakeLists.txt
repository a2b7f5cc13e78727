add_library(LanewisePlugin MODULE)
lanewise_configure_target(LanewisePlugin lanewise-plugin.cpp HOT LINK LanewiseRegistration)
set_target_properties(LanewisePlugin PROPERTIES PREFIX "" DEFINE_SYMBOL "")
target_compile_definitions(LanewisePlugin PRIVATE LANEWISE_VERSION="${PROJECT_VERSION}")
