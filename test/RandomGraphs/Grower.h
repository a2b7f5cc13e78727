//===- Grower.h - A random graph while it is built --------------*- C++ -*-===//

#ifndef LANEWISE_TEST_RANDOMGRAPHS_GROWER_H
#define LANEWISE_TEST_RANDOMGRAPHS_GROWER_H

#include "Case.h"
#include "Draw.h"

#include "mlir/IR/TypeUtilities.h"

namespace lanewise::search {

constexpr int64_t maxRank = 6;

/// A size at run time, and whether the type says `?` for it.
struct Extent {
  int64_t size;
  bool open = false;

  bool operator==(const Extent &) const = default;
};
using Extents = llvm::SmallVector<Extent>;

mlir::RankedTensorType getDeclaredType(llvm::ArrayRef<Extent> extents,
                                       mlir::Type element);
mlir::RankedTensorType getActualType(llvm::ArrayRef<Extent> extents,
                                     mlir::Type element);

inline mlir::Type getElements(mlir::Value value) {
  return mlir::getElementTypeOrSelf(value);
}

/// Knows the contents of every value, supplies operands, and keeps the ops that
/// the verifier and the interpreter take.
class Grower {
public:
  Grower(uint64_t seed, mlir::MLIRContext &context);

protected:
  Extents drawExtents(int64_t rank, int64_t elements);
  Extents drawBroadcastPartner(Extents extents);
  Extents getExtents(mlir::Value value);
  int64_t drawAxis(int64_t rank) { return draw.between(-rank, rank - 1); }
  /// `x`'s element type, or another of its kind if `x`'s kind allows a mix.
  mlir::Type drawRelated(mlir::Value x);

  mlir::Value addLeaf(llvm::ArrayRef<Extent> extents, TensorValue value,
                      double constantChance);
  mlir::Value addLeaf(llvm::ArrayRef<Extent> extents, mlir::Type element,
                      double constantChance);
  mlir::Value addIndices(llvm::ArrayRef<Extent> extents, int64_t size);
  /// An earlier value if one fits, and otherwise a new leaf.
  mlir::Value findOperand(llvm::ArrayRef<Extent> extents, mlir::Type element);

  void set(llvm::StringRef name, mlir::Attribute value) {
    attributes.set(name, value);
  }
  void setList(llvm::StringRef name, llvm::ArrayRef<int64_t> values) {
    set(name, builder.getDenseI64ArrayAttr(values));
  }
  void setInteger(llvm::StringRef name, int64_t value) {
    set(name, builder.getI64IntegerAttr(value));
  }
  void drawEnum(llvm::StringRef name, unsigned last) {
    set(name, builder.getI32IntegerAttr(int32_t(draw.between(0, last))));
  }
  void drawFlag(llvm::StringRef name, double probability = 0.4) {
    if (draw.chance(probability))
      set(name, builder.getUnitAttr());
  }
  /// Takes the attributes that were set. `type` may be an element type.
  mlir::Value addOp(llvm::StringRef name, mlir::ValueRange operands,
                    mlir::Type type);

  Draw draw;
  Case graph;
  mlir::OpBuilder builder;
  mlir::NamedAttrList attributes;
  llvm::DenseMap<mlir::Value, TensorValue> contents;
  /// What later ops may read: the ops' results, and what those read.
  llvm::SetVector<mlir::Value> values;
  /// Whether the graph is a network on images: a chain of windows and their
  /// kin, with rows enough for strips.
  bool isNetwork;
  /// About how many elements a tensor has.
  int64_t budget;
  bool allowsOpen;
  /// Whether a reshape has multiplied an open size.
  bool hasMultiples = false;
};

} // namespace lanewise::search

#endif // LANEWISE_TEST_RANDOMGRAPHS_GROWER_H
