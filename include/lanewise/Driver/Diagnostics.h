//===- Diagnostics.h - An earlier name of the header below ------*- C++ -*-===//

#include "lanewise/Support/Diagnostics.h"
