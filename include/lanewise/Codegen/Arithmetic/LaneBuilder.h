//===- LaneBuilder.h - An earlier name of the header below ------*- C++ -*-===//

#include "lanewise/Dialect/Kernel/LaneBuilder.h"
