//===- Generator.h - Makes a valid graph of a seed --------------*- C++ -*-===//

#ifndef LANEWISE_TEST_RANDOMGRAPHS_GENERATOR_H
#define LANEWISE_TEST_RANDOMGRAPHS_GENERATOR_H

#include "Case.h"

namespace lanewise::search {

/// A graph of 1 to 30 ops, not counting constants. The lw dialect must be
/// loaded. With `isLayers`, it is a few large contractions and their
/// neighbours.
Case generateCase(uint64_t seed, bool isLayers, mlir::MLIRContext &context);

} // namespace lanewise::search

#endif // LANEWISE_TEST_RANDOMGRAPHS_GENERATOR_H
