//===- CutAdvice.h - Suggests a cut around unsupported ops ------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_CUTADVICE_H
#define LANEWISE_LIB_IMPORT_CUTADVICE_H

#include "lanewise/Import/SourceGraph.h"

#include "llvm/ADT/BitVector.h"

namespace lanewise {

/// A sentence that suggests the flags which leave the `refused` nodes out. It
/// is empty unless that cut keeps at least half of the work, and turns no
/// weight into an input.
std::string adviseCut(const SourceGraph &graph, const GraphCut &cut,
                      const llvm::BitVector &refused, ShapeLookup getShape);

} // namespace lanewise

#endif // LANEWISE_LIB_IMPORT_CUTADVICE_H
