add_lanewise_library(LanewiseVectorizer
  BodyEmitter.cpp
  CodeBuilder.cpp
  Cost.cpp
  Cursor.cpp
  Loader.cpp
  Loops.cpp
  NestEmitter.cpp
  Plan.cpp
  PlanKernels.cpp
  Reduction.cpp
  Registers.cpp
  Shuffles.cpp
  Storer.cpp
  Streams.cpp
  VectorizeKernels.cpp
  LINK LanewiseKernels
  )
