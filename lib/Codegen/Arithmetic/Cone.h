//===- Cone.h - A value as a function that can be evaluated -----*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_ARITHMETIC_CONE_H
#define LANEWISE_LIB_CODEGEN_ARITHMETIC_CONE_H

#include "lanewise/Codegen/Arithmetic/Program.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"

#include <map>

namespace lanewise {

Column toColumn(mlir::DenseElementsAttr values);
/// A list of `element`, or a tensor of `shape`.
mlir::DenseElementsAttr toAttribute(const Column &values, mlir::Type element,
                                    llvm::ArrayRef<int64_t> shape = {});

/// The dimensions along which the constants of a body vary. Each point of them
/// is a channel. Without such dimensions, there is one channel.
class Channels {
public:
  /// The channels of `load`, if it reads known data and they are not too many.
  static std::optional<Channels> of(lwk::LoadOp load);
  /// Adds the dimensions of `other`, and says whether they stay few enough.
  bool merge(const Channels &other);
  size_t size() const;

  /// What `load`, whose channels are among these, reads in each.
  Column read(lwk::LoadOp load) const;
  /// A value that is `values[i]` in channel `i`: a constant, or a load.
  mlir::Value build(LaneBuilder &b, const Column &values,
                    mlir::Type type) const;

private:
  std::map<unsigned, int64_t> extents;
};

/// Whether the evaluator knows `op`, given its operands.
bool isEvaluable(mlir::Operation *op);

/// The ops between a value and the inputs that it is a function of.
class Cone {
public:
  /// Fails if `root` depends on more than `inputs` and constants.
  static std::optional<Cone> of(mlir::Value root,
                                llvm::ArrayRef<mlir::Value> inputs);

  llvm::ArrayRef<mlir::Operation *> getOps() const { return ops; }
  const Channels &getChannels() const { return channels; }

  /// The results for each of `all`, a superset of the cone's channels, in turn.
  /// `inputs` have the same number of values for each channel.
  Column evaluate(const Channels &all, std::vector<Column> inputs) const;

private:
  std::optional<unsigned> translate(mlir::Value value);

  Program program;
  Channels channels;
  size_t inputCount = 0;
  llvm::SmallVector<mlir::Operation *> ops;
  llvm::SmallVector<lwk::LoadOp> loads;
  llvm::DenseMap<mlir::Value, unsigned> positions;
};

/// The results of the cone from `inputs` to `root`. Empty if `root` depends on
/// something else, as it can after folding.
Column evaluate(mlir::Value root, llvm::ArrayRef<mlir::Value> inputs,
                const std::vector<Column> &columns,
                const Channels &channels = {});

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_ARITHMETIC_CONE_H
