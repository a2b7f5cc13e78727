//===- MLIRLimits.h - An earlier name of the header below -------*- C++ -*-===//

#include "lanewise/Import/MLIRLimits.h"
