//===- Seams.h - Joins two models into one ----------------------*- C++ -*-===//

#ifndef LANEWISE_LIB_DRIVER_SEAMS_H
#define LANEWISE_LIB_DRIVER_SEAMS_H

#include "lanewise/Driver/Model.h"

namespace lanewise {

/// A model's outputs as the next one sees them: without their counts, and open
/// along the axes that those count.
std::vector<Port> getGivenPorts(const Signature &signature);

/// Checks that what one file gives can be what the next takes. The error names
/// both sides.
mlir::LogicalResult checkSeam(llvm::ArrayRef<Port> given, llvm::StringRef giver,
                              llvm::ArrayRef<Port> taken, llvm::StringRef taker,
                              mlir::Location location);

/// A model that gives what `model` gives, each open axis at its size in
/// `bounds` and with a count.
mlir::FailureOr<Model> buildCounter(const Model &model,
                                    llvm::ArrayRef<Port> bounds);

/// Moves the ops and the state of `giver` into `taker`. Its outputs become the
/// inputs from `first` on, and its own inputs take their place.
mlir::LogicalResult joinModels(Model giver, Model &taker, unsigned first);

} // namespace lanewise

#endif // LANEWISE_LIB_DRIVER_SEAMS_H
