//===- Counts.h - Files of outputs that have counts -------------*- C++ -*-===//
//
// Compiled code gives an output whose length depends on the data at its bound,
// with a count. In a file it has its own length, as other runtimes give it.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_DRIVER_COUNTS_H
#define LANEWISE_DRIVER_COUNTS_H

#include "lanewise/Driver/Arguments.h"

namespace lanewise {

/// `assignFiles` for `-o`, where the counts need no files.
mlir::FailureOr<std::vector<std::string>>
assignOutputFiles(llvm::ArrayRef<std::string> files, const Signature &signature,
                  mlir::Location model);

/// The part of output `index` that is used.
TensorValue cutToCounts(llvm::ArrayRef<TensorValue> outputs, size_t index,
                        const Signature &signature);

/// Makes outputs that another runtime gave like ours: fills each up to its
/// bounds, and appends the counts. `ours` give the bounds.
mlir::LogicalResult padToBounds(std::vector<TensorValue> &theirs,
                                llvm::ArrayRef<Port> ours,
                                mlir::Location model);

} // namespace lanewise

#endif // LANEWISE_DRIVER_COUNTS_H
