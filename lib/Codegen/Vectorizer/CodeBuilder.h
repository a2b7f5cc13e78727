//===- CodeBuilder.h - Builds loops of shared, hoisted ops ------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_CODEBUILDER_H
#define LANEWISE_CODEGEN_VECTORIZER_CODEBUILDER_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OperationSupport.h"

namespace lanewise {

/// Every op that this makes is folded, shared with an equal one, and placed in
/// the outermost loop that has its operands. That alone gives reuse between
/// overlapping windows, and keeps broadcast operands in registers. It holds for
/// loads too: a nest never reads what another of its points writes.
class CodeBuilder {
public:
  CodeBuilder(mlir::Block &target, mlir::Location loc);

  template <typename Op, typename... Args>
  mlir::Value make(Args &&...args) {
    return insert(Op::create(detached, loc, std::forward<Args>(args)...));
  }
  mlir::Value makeNamed(llvm::StringRef name, mlir::Value lhs, mlir::Value rhs);
  /// Takes over an op that is in no block and has one result.
  mlir::Value insert(mlir::Operation *op);
  /// Whether `makeNamed` would reuse an op.
  bool hasNamed(llvm::StringRef name, mlir::Value lhs, mlir::Value rhs);

  mlir::Value constant(mlir::TypedAttr value);
  /// An i64.
  mlir::Value number(int64_t value);
  mlir::Value number(mlir::OpFoldResult size);
  /// Leaves a vector as it is.
  mlir::Value broadcast(mlir::Value value, int64_t lanes);
  mlir::Value advance(mlir::Value pointer, mlir::Value bytes);
  mlir::Value load(mlir::Type type, mlir::Value pointer, int64_t alignment);
  void store(mlir::Value value, mlir::Value pointer, int64_t alignment);

  using LoopBody = llvm::function_ref<llvm::SmallVector<mlir::Value>(
      mlir::Value index, mlir::ValueRange carried)>;
  /// `trips` is for the cost model, and only a guess if the bounds are open.
  llvm::SmallVector<mlir::Value> loop(mlir::Value begin, mlir::Value end,
                                      int64_t step, double trips,
                                      mlir::ValueRange initial, LoopBody body);

  /// How many of the loops under construction enclose the value's definition.
  unsigned getDepth(mlir::Value value) const;
  mlir::Builder &getBuilder() { return detached; }
  size_t getNumOps() const { return known.size(); }
  const llvm::DenseMap<mlir::Operation *, double> &getTrips() const {
    return tripsOfLoops;
  }

private:
  struct SameOp : llvm::DenseMapInfo<mlir::Operation *> {
    static unsigned getHashValue(mlir::Operation *op);
    static bool isEqual(mlir::Operation *a, mlir::Operation *b);
  };

  mlir::Operation *createNamed(llvm::StringRef name, mlir::Value lhs,
                               mlir::Value rhs);
  mlir::Value fold(mlir::Operation *op);

  mlir::OpBuilder detached;
  mlir::Location loc;
  /// The target, and the bodies of the loops under construction.
  llvm::SmallVector<mlir::Block *> scopes;
  llvm::DenseSet<mlir::Operation *, SameOp> known;
  llvm::DenseMap<int64_t, mlir::Value> numbers;
  llvm::DenseMap<mlir::Operation *, double> tripsOfLoops;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_CODEBUILDER_H
