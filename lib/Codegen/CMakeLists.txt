lanewise_tablegen(Codegen/Passes.td .h.inc "-gen-pass-decls -name=Structure")

add_lanewise_library(LanewiseCodegenOptions
  EntryInfo.cpp
  Machine.cpp
  Options.cpp
  LINK LanewiseKernelDialect LanewiseSupport
  )

add_subdirectory(Arithmetic)
add_subdirectory(Neon)
add_subdirectory(Normalize)
add_subdirectory(Kernels)
add_subdirectory(Cost)
add_subdirectory(Schedule)
add_subdirectory(Vectorizer)
add_subdirectory(Lowering)
