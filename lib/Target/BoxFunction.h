//===- BoxFunction.h - The header's way back to a frame ---------*- C++ -*-===//

#ifndef LANEWISE_LIB_TARGET_BOXFUNCTION_H
#define LANEWISE_LIB_TARGET_BOXFUNCTION_H

#include "lanewise/Dialect/LW/Framing.h"

namespace lanewise {

/// Writes a C function `name` that undoes `framing` for a box.
void writeBoxFunction(llvm::raw_ostream &out, const llvm::Twine &name,
                      const lw::Framing &framing);

} // namespace lanewise

#endif // LANEWISE_LIB_TARGET_BOXFUNCTION_H
