//===- Npy.h - An earlier name of the header below --------------*- C++ -*-===//

#include "lanewise/Reference/Interpreter.h"
#include "lanewise/Support/Npy.h"
