//===- CutAdvice.h - Suggests a cut around unsupported ops ------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_CUTADVICE_H
#define LANEWISE_LIB_IMPORT_CUTADVICE_H

#include "lanewise/Import/SourceGraph.h"

#include "llvm/ADT/BitVector.h"

namespace lanewise {

/// A sentence with the flags that leave the `refused` nodes out. It is empty
/// unless those keep at least half of the work, and make no weight an input.
std::string adviseCut(const SourceGraph &graph, const GraphCut &cut,
                      const llvm::BitVector &refused, ShapeLookup getShape);

} // namespace lanewise

#endif // LANEWISE_LIB_IMPORT_CUTADVICE_H
