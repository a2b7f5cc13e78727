//===- Nibbles.h - Constants of four bits, two to a byte --------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_NIBBLES_H
#define LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_NIBBLES_H

#include "lanewise/Codegen/Kernels/Access.h"

namespace lanewise {

/// Halves the table of `load`, in a reduction, if it is large and every byte of
/// it fits four bits. Gives what takes the load's place, or null. If the load
/// is of a word, each byte of that is 16 times too large.
mlir::Value pairNibblesAlongDepth(lwk::LoadOp load);

/// The same for the rows of bytes that `nest` gathers, as from a table of
/// embeddings.
void pairNibblesOfGathers(lwk::NestOp nest);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_NIBBLES_H
