add_lanewise_executable(lanewise-random-graphs
  Bounds.cpp Case.cpp Check.cpp Draw.cpp Generator.cpp Grower.cpp Shrink.cpp
  lanewise-random-graphs.cpp
  LINK LanewiseDriver)
set_source_files_properties(lanewise-random-graphs.cpp PROPERTIES
  COMPILE_DEFINITIONS LANEWISE_NUMERICS_PAGE="${PROJECT_SOURCE_DIR}/docs/numerics.md")
