//===- Counts.h - Files of outputs that have counts -------------*- C++ -*-===//
//
// Some outputs have a length that depends on the data. Compiled code pads such
// an output to its largest length, the bound, and gives the real length in a
// further output, the count. In a file the tensor has its real length, as other
// runtimes give it.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_DRIVER_COUNTS_H
#define LANEWISE_DRIVER_COUNTS_H

#include "lanewise/Driver/Arguments.h"

namespace lanewise {

/// `assignFiles` for `-o`. The outputs that are counts need no files.
mlir::FailureOr<std::vector<std::string>>
assignOutputFiles(llvm::ArrayRef<std::string> files, const Signature &signature,
                  mlir::Location model);

/// Output `index`, cut to the lengths that its counts give.
TensorValue cutToCounts(llvm::ArrayRef<TensorValue> outputs, size_t index,
                        const Signature &signature);

/// Converts another runtime's outputs to our form: pads each to the shape of
/// its port in `ours`, and appends the counts.
mlir::LogicalResult padToBounds(std::vector<TensorValue> &theirs,
                                llvm::ArrayRef<Port> ours,
                                mlir::Location model);

} // namespace lanewise

#endif // LANEWISE_DRIVER_COUNTS_H
