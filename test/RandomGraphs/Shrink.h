//===- Shrink.h - Makes a failing case small --------------------*- C++ -*-===//

#ifndef LANEWISE_TEST_RANDOMGRAPHS_SHRINK_H
#define LANEWISE_TEST_RANDOMGRAPHS_SHRINK_H

#include "Case.h"

namespace lanewise::search {

/// Drops results, ops and elements for as long as the case still `fails`.
Case shrink(Case graph, llvm::function_ref<bool(const Case &)> fails);

} // namespace lanewise::search

#endif // LANEWISE_TEST_RANDOMGRAPHS_SHRINK_H
