//===- Seams.h - Joins two models into one ----------------------*- C++ -*-===//

#ifndef LANEWISE_LIB_DRIVER_SEAMS_H
#define LANEWISE_LIB_DRIVER_SEAMS_H

#include "lanewise/Driver/Model.h"

namespace lanewise {

/// A model's outputs without the counts.
std::vector<Port> getOwnOutputs(const Signature &signature);

/// A model's outputs as the next model sees them: the counts are left out, and
/// each axis that has a count is open.
std::vector<Port> getGivenPorts(const Signature &signature);

/// Checks a seam, where two models meet: the outputs `given` of the file
/// `giver` must fit the inputs `taken` of the file `taker`. The error names
/// both.
mlir::LogicalResult checkSeam(llvm::ArrayRef<Port> given, llvm::StringRef giver,
                              llvm::ArrayRef<Port> taken, llvm::StringRef taker,
                              mlir::Location location);

/// Builds a model to follow `model`, which turns its open outputs into counted
/// ones: it pads each open axis to its size in `bounds`, and adds a count.
mlir::FailureOr<Model> buildCounter(const Model &model,
                                    llvm::ArrayRef<Port> bounds);

/// Moves the ops and the state of `giver` into `taker`. The giver's outputs
/// feed the taker's inputs from index `first` on, and the giver's inputs
/// replace those in the signature.
mlir::LogicalResult joinModels(Model giver, Model &taker, unsigned first);

} // namespace lanewise

#endif // LANEWISE_LIB_DRIVER_SEAMS_H
