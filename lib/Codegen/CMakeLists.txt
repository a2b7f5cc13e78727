add_lanewise_library(LanewiseCodegenOptions
  EntryInfo.cpp
  Options.cpp
  )

add_subdirectory(Arithmetic)
add_subdirectory(Neon)
