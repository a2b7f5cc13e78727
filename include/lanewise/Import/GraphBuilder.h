//===- GraphBuilder.h - Writes lw graphs as formulas ------------*- C++ -*-===//
//
// For front ends that spell one source op as several lw ops.
// Each op is verified as it is made. The first invalid one is reported, and all
// tensors made after it are null, so a formula is checked once, at its end.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_IMPORT_GRAPHBUILDER_H
#define LANEWISE_IMPORT_GRAPHBUILDER_H

#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Import/GraphSizes.h"

#include <variant>

namespace lanewise::lw {

class GraphBuilder;
class Tensor;
using Tensors = llvm::SmallVector<Tensor, 3>;

/// Whether no size is negative, and no product of sizes is beyond the limits.
bool isWithinLimits(llvm::ArrayRef<int64_t> shape);
/// The same, where each `?` counts as 1.
bool mayBeWithinLimits(llvm::ArrayRef<int64_t> shape);

/// The most turns that are unrolled of a loop that cannot become an `lw.loop`,
/// such as one that changes shapes.
constexpr int64_t kMaxUnrolledTurns = 1024;

/// Evenly spaced indices along an axis.
struct Run {
  Size start, count;
  int64_t stride = 1;
};

/// A value with its builder, so that formulas can use operators and methods. A
/// null tensor, as after a failure, answers queries as an `f32` scalar would.
class Tensor {
public:
  Tensor() = default;
  Tensor(GraphBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  operator mlir::Value() const { return value; }
  explicit operator bool() const { return bool(value); }
  GraphBuilder &getBuilder() const { return *builder; }

  mlir::Type element() const;
  int64_t rank() const;
  Sizes sizes() const;
  /// A negative axis counts from the end. One that does not exist has size 1.
  Size extent(int64_t axis) const;
  Size count() const { return multiplyAll(sizes()); }

  /// `sizes`, `extent` and `count` as plain numbers. With `GraphSizes`, each
  /// fails the builder if the answer is open.
  Shape shape() const;
  int64_t dim(int64_t axis) const;
  int64_t size() const;

  /// The elements, if this is a constant of that kind.
  std::optional<llvm::SmallVector<int64_t>> getIntegers() const;
  std::optional<llvm::SmallVector<float>> getFloats() const;
  /// The elements, if they are integers that follow from shapes and constants.
  std::optional<Sizes> getElements() const;

  /// A constant of rank 0 with this tensor's element type.
  Tensor scalar(double number) const;

  /// An op on this tensor and `arguments` that keeps the element type.
  template <typename Op, typename... Args>
  Tensor apply(Args &&...arguments) const;

  /// Integers wrap.
  Tensor cast(mlir::Type to, Rounding rounding = Rounding::TowardZero) const;
  Tensor bitcast(mlir::Type to) const;
  Tensor compare(Predicate predicate, Tensor other) const;
  Tensor isNaN() const { return compare(Predicate::Ne, *this); }
  Tensor select(Tensor onTrue, Tensor onFalse) const;
  /// A quantized result may have another element type, `to`.
  Tensor clamp(std::optional<double> min, std::optional<double> max,
               mlir::Type to = nullptr) const;

  Tensor reshape(llvm::ArrayRef<int64_t> to) const;
  Tensor broadcast(llvm::ArrayRef<int64_t> to) const;
  Tensor transpose(llvm::ArrayRef<int64_t> permutation) const;
  Tensor moveAxis(int64_t from, int64_t to) const;
  Tensor slice(int64_t axis, int64_t start, int64_t size,
               int64_t stride = 1) const;
  /// No `strides` means 1 along every axis.
  Tensor sliceAxes(llvm::ArrayRef<int64_t> starts,
                   llvm::ArrayRef<int64_t> sizes,
                   llvm::ArrayRef<int64_t> strides = {}) const;
  Tensor tile(llvm::ArrayRef<int64_t> repeats) const;

  /// These take sizes that may be open. Whatever they need of those sizes
  /// becomes a condition of the model.
  Tensor reshapeTo(llvm::ArrayRef<Size> to) const;
  Tensor broadcastTo(llvm::ArrayRef<Size> to) const;
  Tensor tileBy(llvm::ArrayRef<Size> repeats) const;
  Tensor crop(llvm::ArrayRef<Run> runs) const;
  Tensor crop(int64_t axis, const Run &run) const;
  /// A run over the whole of each axis, to be narrowed and given to `crop`.
  llvm::SmallVector<Run, 0> getWholeRuns() const;
  /// Each start is an `index`, and is clamped as in `lw.dynamic_slice`.
  Tensor cropAt(mlir::ValueRange starts, llvm::ArrayRef<Size> part) const;
  /// `amounts` and a null `fill` are as in `lw.pad`.
  Tensor padBy(llvm::ArrayRef<Size> amounts, PadMode mode = PadMode::Constant,
               mlir::Value fill = nullptr) const;
  Tensor reverse(int64_t axis) const;
  Tensor addAxis(int64_t axis) const;
  Tensor dropAxis(int64_t axis) const { return dropAxes(axis); }
  Tensor dropAxes(llvm::ArrayRef<int64_t> axes) const;
  /// The axes of size 1. For each open axis, it becomes a condition of the
  /// model that its size is at least 2, or else that it is 1.
  Shape findUnitAxes() const;
  /// Splits `axis` into parts of these sizes. Returns nothing if they cannot be
  /// made to add up to the axis.
  std::optional<Tensors> split(int64_t axis, llvm::ArrayRef<Size> parts) const;

  /// Read or replace one position along `axis`. The `index` may depend on the
  /// data. The result of `at`, and the `part` of `update`, lack that axis.
  Tensor at(int64_t axis, mlir::Value index) const;
  Tensor update(int64_t axis, mlir::Value index, Tensor part) const;
  /// The `index` that a tensor of one integer holds.
  mlir::Value toIndex() const;

  Tensor gather(int64_t axis, llvm::ArrayRef<int64_t> indices) const;
  /// Reshapes a vector so that it broadcasts along `axis` of a tensor of
  /// `rank`.
  Tensor alongAxis(int64_t axis, int64_t rank) const;

  /// Keeps the axes, with size 1.
  Tensor reduce(ReduceKind kind, llvm::ArrayRef<int64_t> axes) const;

private:
  /// Whether the tensor has `axis`. If not, the builder has failed.
  bool requireAxis(int64_t axis) const;

  GraphBuilder *builder = nullptr;
  mlir::Value value;
};

/// Integers wrap.
Tensor operator+(Tensor lhs, Tensor rhs);
Tensor operator-(Tensor lhs, Tensor rhs);
Tensor operator*(Tensor lhs, Tensor rhs);
Tensor operator/(Tensor lhs, Tensor rhs);
inline Tensor operator+(Tensor x, double y) { return x + x.scalar(y); }
inline Tensor operator-(Tensor x, double y) { return x - x.scalar(y); }
inline Tensor operator*(Tensor x, double y) { return x * x.scalar(y); }
inline Tensor operator/(Tensor x, double y) { return x / x.scalar(y); }

class GraphBuilder : public mlir::OpBuilder {
public:
  /// Without `sizes`, no formulas are kept: a `?` is treated as the number
  /// `ShapedType::kDynamic`.
  GraphBuilder(const mlir::OpBuilder &position, mlir::Location loc,
               GraphSizes *sizes = nullptr)
      : OpBuilder(position), loc(loc), sizes(sizes) {}
  GraphBuilder(const GraphBuilder &) = delete;
  virtual ~GraphBuilder() = default;

  mlir::Location getLoc() const { return loc; }
  void setLoc(mlir::Location location) { loc = location; }
  bool hasFailed() const { return failed; }
  /// Reports an error, unless there has been one.
  Tensor fail(const llvm::Twine &message);

  /// Runs `build`, and returns whether it succeeded. A failure is not reported,
  /// and the builder can be used again. The ops that were built stay.
  bool attempt(llvm::function_ref<void()> build);

  /// `type` is the result's type, or its element type if the op infers a shape.
  template <typename Op, typename... Args>
  Tensor make(mlir::Type type, Args &&...arguments) {
    if (failed)
      return abandon();
    return complete(
        Op::create(*this, loc, type, std::forward<Args>(arguments)...));
  }

  /// Null if no size of the graph is open.
  GraphSizes *getOpenSizes() const {
    return sizes && sizes->hasSymbols() ? sizes : nullptr;
  }
  Size simplify(const Size &size) const;
  bool provesNonNegative(const Size &size) const;
  bool provesEqual(const Size &lhs, const Size &rhs) const;
  /// Each adds a condition on the open sizes, and returns false if it cannot be
  /// added. See `SizeFacts::requireNonNegative`.
  bool requireNonNegative(const Size &size);
  bool requireEqual(const Size &lhs, const Size &rhs);
  /// The quotient. Adds the conditions that the divisor is positive and leaves
  /// no remainder, and returns nothing if they cannot be added.
  std::optional<Size> divideEvenly(const Size &size, const Size &divisor);
  std::string format(const Size &size) const;
  std::string format(llvm::ArrayRef<Size> shape) const;
  /// `size` as a number. If it is open, fails the builder and returns 1.
  int64_t getFixed(const Size &size);

  /// The indices of Python's `begin:end:step` on an axis of `size`. A backward
  /// run that begins before the axis takes its first element if `keepsFirst`.
  Run findRun(const Size &size, const std::optional<Size> &begin,
              const std::optional<Size> &end, int64_t step,
              bool keepsFirst = false) const;

  /// Makes a size that depends on the data: the one integer in `count`, clamped
  /// between 0 and `limit`. Needs `GraphSizes`.
  Size takeCount(Tensor count, const Size &limit);
  GraphSizes *getGraphSizes() const { return sizes; }

  /// An `index` with that value.
  mlir::Value index(const Size &size);
  /// A list of `i32` or `i64` that holds `values`. Without `isList`, a tensor
  /// of rank 0 that holds the only value.
  Tensor fromSizes(mlir::Type element, llvm::ArrayRef<Size> values,
                   bool isList = true);
  /// The `f32` of rank 0 that holds `size`, which must fit an `i32`.
  Tensor floatFromSize(const Size &size) {
    return fromSizes(getI32Type(), size, /*isList=*/false).cast(getF32Type());
  }
  /// The `i64` of rank 0 that holds an `index`.
  Tensor fromIndex(mlir::Value index);
  /// 0, 1, … `count - 1`, as `i32` or `i64`.
  Tensor iota(mlir::Type element, const Size &count);
  Tensor concatenate(llvm::ArrayRef<Tensor> parts, int64_t axis);

  /// Builds an `lw.if` from `build(true)` and `build(false)`, which must give
  /// tensors of equal types and sizes. If the condition is known, only that
  /// branch is built, with no `lw.if` around it.
  Tensors branch(Tensor condition, llvm::function_ref<Tensors(bool)> build);

  /// The body of `repeat`, which builds an `lw.loop`. It takes the turn's
  /// `index` and the carried tensors. It returns their next values, and then
  /// any tensors to be stacked along a new first axis. With `isConditional`,
  /// the first carried tensor says whether to go on.
  using LoopBody =
      llvm::function_ref<Tensors(mlir::Value turn, Tensors carried)>;
  Tensors repeat(const std::variant<Size, mlir::Value> &count, Tensors inits,
                 LoopBody body, bool isConditional = false);

  /// Calls a C function through `lw.call`. Returns nothing after a failure.
  Tensors call(llvm::StringRef function, llvm::ArrayRef<Tensor> inputs,
               mlir::TypeRange results, llvm::StringRef options);

  /// Null, after an error, if the shape is not within the limits.
  mlir::RankedTensorType getTensorType(llvm::ArrayRef<int64_t> shape,
                                       mlir::Type element);

  Tensor constant(llvm::ArrayRef<int64_t> shape, mlir::Type element,
                  llvm::ArrayRef<char> bytes);
  Tensor integers(llvm::ArrayRef<int64_t> shape, mlir::Type element,
                  llvm::ArrayRef<int64_t> values);
  /// Rounds to a float type, or truncates to an integer type.
  Tensor numbers(llvm::ArrayRef<int64_t> shape, mlir::Type element,
                 llvm::ArrayRef<double> values);

  /// An optional list attribute, or null if every entry is the default `usual`.
  mlir::DenseI64ArrayAttr getUnlessAll(llvm::ArrayRef<int64_t> entries,
                                       int64_t usual);

protected:
  /// Is called with the result of each valid op. A subclass may return a
  /// replacement, such as a folded constant.
  virtual mlir::Value finishOp(mlir::Value result) { return result; }

  /// Fails without a message.
  Tensor abandon() {
    failed = true;
    return {*this, nullptr};
  }

  /// Is called after an `attempt` that failed.
  virtual void forgetFailure() {}

private:
  /// Verifies a new op, and learns its sizes.
  Tensor complete(mlir::Operation *op);

  mlir::Location loc;
  GraphSizes *sizes;
  bool failed = false;
};

template <typename Op, typename... Args>
Tensor Tensor::apply(Args &&...arguments) const {
  return builder->make<Op>(element(), value, std::forward<Args>(arguments)...);
}

/// The quantized type that is stored as `storage`. With several scales it is
/// quantized along `axis`. The type is not checked; `verifyTensorType` does
/// that.
mlir::Type getQuantizedType(mlir::Type storage, llvm::ArrayRef<float> scales,
                            llvm::ArrayRef<int64_t> zeroPoints,
                            int64_t axis = 0);

/// A positive replacement for `scale`, since a type takes no other. A negative
/// scale gives its magnitude. Zero gives a scale so small that every product
/// with it is requantized to real zero.
float getStandInScale(float scale);

/// Unpacks `count` integers of `bits` bits into one byte each. In `packed`, the
/// first integer of each byte lies in its low bits.
std::vector<char> unpackIntegers(llvm::StringRef packed, int64_t count,
                                 unsigned bits, bool isSigned);

/// `(x - zeroPoints) * scales` in `f32`, with one scale and zero point for each
/// block of `blockSize` indices along `axis`. `zeroPoints` may be null.
/// `scales` must have `x`'s shape, with the number of blocks along `axis`.
Tensor dequantizeBlocks(Tensor x, Tensor scales, Tensor zeroPoints,
                        int64_t axis, int64_t blockSize);

/// The plain integer type, such as `i8` or `ui8`, of a quantized type's stored
/// values. Any other type is returned as it is.
mlir::Type getPlainType(mlir::Type element);

} // namespace lanewise::lw

#endif // LANEWISE_IMPORT_GRAPHBUILDER_H
