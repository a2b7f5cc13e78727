//===- CodeBuilder.h - Builds loops of shared, hoisted ops ------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_CODEBUILDER_H
#define LANEWISE_CODEGEN_VECTORIZER_CODEBUILDER_H

#include "Address.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OperationSupport.h"

namespace lanewise {

/// Builds vector code. Each op is folded, replaced by an equal op if there is
/// one, and placed in the outermost loop that has its operands. So overlapping
/// windows share their work, and broadcast operands stay in registers. Loads
/// are treated alike, unless their buffer was passed to `keepLoadsInOrder`.
class CodeBuilder {
public:
  CodeBuilder(mlir::Block &target, mlir::Location loc);

  template <typename Op, typename... Args>
  mlir::Value make(Args &&...args) {
    return insert(Op::create(detached, loc, std::forward<Args>(args)...));
  }
  /// Makes a shuffle. This lets the builder serve as a `Shuffler`.
  mlir::Value operator()(mlir::Value a, mlir::Value b,
                         llvm::ArrayRef<int64_t> mask);
  mlir::Value makeNamed(llvm::StringRef name, mlir::Value lhs, mlir::Value rhs);
  /// Takes over an op that is in no block and has one result.
  mlir::Value insert(mlir::Operation *op);
  /// Whether `makeNamed` would reuse an op.
  bool hasNamed(llvm::StringRef name, mlir::Value lhs, mlir::Value rhs);

  mlir::Value constant(mlir::TypedAttr value);
  /// A constant of type `index`.
  mlir::Value number(int64_t value);
  mlir::Value number(mlir::OpFoldResult size);
  /// Copies a scalar to all lanes. A vector is returned unchanged.
  mlir::Value broadcast(mlir::Value value, int64_t lanes);

  Address advance(Address address, mlir::Value elements);
  Address select(mlir::Value condition, Address ifTrue, Address ifFalse);
  /// The start of a read-only buffer.
  Address constantBuffer(mlir::ElementsAttr contents);
  /// Loads the bytes at `address` as `type`, whatever the buffer's element
  /// type.
  mlir::Value load(mlir::Type type, Address address);
  /// `value` is an element of the buffer, a vector of them, or an integer that
  /// holds several.
  void store(mlir::Value value, Address address);
  /// The address may lie outside its buffer.
  void prefetch(Address address, bool isWrite);
  /// From now on, each load from `buffer` stays behind the stores before it.
  void keepLoadsInOrder(mlir::Value buffer) { rewritten.insert(buffer); }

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
  /// `insert` without the folding.
  mlir::Value share(mlir::Operation *op);
  /// Adds an op, neither folded nor shared, to the end of `block`.
  template <typename Op, typename... Args>
  Op append(mlir::Block *block, Args &&...args) {
    Op op = Op::create(detached, loc, std::forward<Args>(args)...);
    block->push_back(op);
    return op;
  }
  mlir::Value getIndex(Address address);
  bool mayBeRewritten(mlir::Value buffer) const;
  /// `share` for a load, if that is allowed.
  mlir::Value placeLoad(mlir::Operation *load, mlir::Value buffer);

  mlir::OpBuilder detached;
  mlir::Location loc;
  /// The target, and the bodies of the loops under construction.
  llvm::SmallVector<mlir::Block *> scopes;
  llvm::DenseSet<mlir::Operation *, SameOp> known;
  llvm::DenseMap<int64_t, mlir::Value> numbers;
  llvm::DenseSet<mlir::Value> rewritten;
  llvm::DenseSet<std::pair<mlir::Value, mlir::Value>> prefetched;
  /// The bitcast of each load to each type that was asked for.
  llvm::DenseMap<std::pair<mlir::Value, mlir::Type>, mlir::Value> castLoads;
  llvm::DenseMap<mlir::Operation *, double> tripsOfLoops;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_CODEBUILDER_H
