//===- Lowerings.h - The table of each op's lowering ------------*- C++ -*-===//

#ifndef LANEWISE_LIB_CONVERSION_LWTOLINALG_LOWERINGS_H
#define LANEWISE_LIB_CONVERSION_LWTOLINALG_LOWERINGS_H

#include "FixedPoint.h"
#include "Generic.h"
#include "Tensors.h"
#include "lanewise/Dialect/LW/LWOps.h"

namespace lanewise::lw {

/// A lowering gets operands of storage types, and gives such results, while the
/// op still has its lw types. It cannot fail, and never sees an op whose
/// results are all empty.
class Lowerings {
public:
  using Results = llvm::SmallVector<mlir::Value, 1>;

  /// `lower` gives one `mlir::Value`, or `Results`.
  template <typename OpType, typename Given>
  void add(Given (*lower)(Builder &, OpType, mlir::ValueRange)) {
    table[mlir::TypeID::get<OpType>()] = [lower](Builder &builder,
                                                 mlir::Operation *op,
                                                 mlir::ValueRange operands) {
      return Results{lower(builder, mlir::cast<OpType>(op), operands)};
    };
  }

  /// Adds an elementwise op, given its result for one element of each operand.
  template <typename OpType, std::same_as<Scalar>... Elements>
  void add(Scalar (*body)(OpType, Elements...)) {
    addPointwise(mlir::TypeID::get<OpType>(),
                 [body](mlir::Operation *op, Point point) {
                   return [&]<size_t... I>(std::index_sequence<I...>) {
                     return body(mlir::cast<OpType>(op), point[I]...);
                   }(std::index_sequence_for<Elements...>());
                 });
  }

  Results lower(Builder &builder, mlir::Operation *op,
                mlir::ValueRange operands) const;

private:
  void addPointwise(mlir::TypeID id,
                    std::function<Scalar(mlir::Operation *, Point)> body);

  llvm::DenseMap<
      mlir::TypeID,
      std::function<Results(Builder &, mlir::Operation *, mlir::ValueRange)>>
      table;
};

void addBinaryLowerings(Lowerings &lowerings);
void addContractionLowerings(Lowerings &lowerings);
void addConversionLowerings(Lowerings &lowerings);
void addGatherLowerings(Lowerings &lowerings);
void addNormalizationLowerings(Lowerings &lowerings);
void addPoolLowerings(Lowerings &lowerings);
void addReductionLowerings(Lowerings &lowerings);
void addResizeLowerings(Lowerings &lowerings);
void addShapeLowerings(Lowerings &lowerings);
void addSizedLowerings(Lowerings &lowerings);
void addUnaryLowerings(Lowerings &lowerings);

/// The sizes of a result's `?` axes.
llvm::SmallVector<mlir::Value> getResultSizes(Builder &builder,
                                              mlir::OpResult result,
                                              mlir::ValueRange operands);

/// Lowers any op's result that has a static size of 0.
mlir::Value lowerToEmpty(Builder &builder, mlir::OpResult result,
                         mlir::ValueRange operands);

/// An `i1` tensor holds bytes, and any byte but 0 is true.
inline Scalar loadBool(Scalar byte) { return notEqual(byte, 0); }
inline Scalar storeBool(Scalar bit) {
  return bit.toInteger(8, /*isUnsigned=*/true);
}

/// The padding that lets every window of `result` lie inside the padded input.
Padding getWindowPadding(llvm::ArrayRef<WindowAxis> windows,
                         llvm::ArrayRef<int64_t> input,
                         llvm::ArrayRef<int64_t> result,
                         SizeRounding rounding = SizeRounding::Floor);

/// No `?` axis that a window slides along may be empty.
void requireCells(Builder &builder, mlir::Value input,
                  llvm::ArrayRef<WindowAxis> windows);

/// A generic that reads `input` with reductions over `axes`, which are sorted.
Generic reduceAxes(Builder &builder, mlir::Value input,
                   llvm::ArrayRef<int64_t> axes);

Combiner getExtremumCombiner(Extremum extremum, mlir::Type type);
/// 32 if that many bits hold any sum of `count` stored values, and else 64.
unsigned getSumBits(mlir::Type type, int64_t count);

/// If `indices` is 0 to `size - 1` in order, with each repeated equally often,
/// returns how often. Otherwise returns 0.
int64_t countRepeats(llvm::ArrayRef<int32_t> indices, int64_t size);
/// Repeats each element along each axis, as upsampling does, with no gather.
mlir::Value repeatElements(Builder &builder, mlir::Value tensor,
                           llvm::ArrayRef<int64_t> repeats);

/// Pads with elements of the tensor itself, in any mode but `constant`.
mlir::Value padByRepeating(Builder &builder, mlir::Value tensor,
                           const Padding &padding, PadMode mode);

} // namespace lanewise::lw

#endif // LANEWISE_LIB_CONVERSION_LWTOLINALG_LOWERINGS_H
