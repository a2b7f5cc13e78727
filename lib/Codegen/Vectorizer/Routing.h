//===- Routing.h - Picks that fit the instructions --------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_VECTORIZER_ROUTING_H
#define LANEWISE_LIB_CODEGEN_VECTORIZER_ROUTING_H

#include "mlir/IR/Block.h"

namespace lanewise {

/// Rewrites the constant picks from three or more registers, in `block` and its
/// loops, so that none has over four, and no register must be copied.
void routePicks(mlir::Block &block, bool inOrder);

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_VECTORIZER_ROUTING_H
