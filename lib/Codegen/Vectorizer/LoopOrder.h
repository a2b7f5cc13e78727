//===- LoopOrder.h - The order in which a plan visits its tiles -*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_LOOPORDER_H
#define LANEWISE_CODEGEN_VECTORIZER_LOOPORDER_H

#include "Traffic.h"

namespace lanewise {

/// A dimension whose loop is moved inside all the loops that are not moved.
struct InnerLoop {
  unsigned dim = 0;
  /// Unless this is 0, a loop over blocks of about this many points remains in
  /// the old position.
  int64_t block = 0;
};

/// Outermost first. If it is empty, the loops follow the result in memory.
using LoopOrder = llvm::SmallVector<InnerLoop, 3>;

/// Applies `order` to `plan`, which must have one loop for each of `extents`,
/// in their order.
Plan reorderLoops(Plan plan, const LoopOrder &order,
                  llvm::ArrayRef<int64_t> extents);

/// For each dimension that could run innermost, the order and the blocks that
/// cost least in memory. The best comes first, each with its cycles.
llvm::SmallVector<std::pair<double, LoopOrder>, 0>
proposeLoopOrders(const Plan &plan, llvm::ArrayRef<int64_t> extents,
                  const TrafficModel &traffic, double issueCycles);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_LOOPORDER_H
