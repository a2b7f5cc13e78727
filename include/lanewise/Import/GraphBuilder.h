//===- GraphBuilder.h - Writes lw graphs as formulas ------------*- C++ -*-===//
//
// For front ends that spell one source op as several lw ops of static shape.
// Each op is verified as it is made. The first invalid one is reported, and all
// tensors made after it are null, so a formula is checked once, at its end.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_IMPORT_GRAPHBUILDER_H
#define LANEWISE_IMPORT_GRAPHBUILDER_H

#include "lanewise/Dialect/LW/LWOps.h"

namespace lanewise::lw {

class GraphBuilder;

/// Whether no size is negative, and no product of sizes is beyond the limits.
bool isWithinLimits(llvm::ArrayRef<int64_t> shape);

/// A value under construction. A null one answers queries as an `f32` scalar.
class Tensor {
public:
  Tensor() = default;
  Tensor(GraphBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  operator mlir::Value() const { return value; }
  explicit operator bool() const { return bool(value); }
  GraphBuilder &getBuilder() const { return *builder; }

  mlir::Type element() const;
  Shape shape() const;
  int64_t rank() const { return std::ssize(shape()); }
  /// A negative axis counts from the end. One that does not exist has size 1.
  int64_t dim(int64_t axis) const;
  int64_t size() const;

  /// The elements, if this is a constant of that kind.
  std::optional<llvm::SmallVector<int64_t>> getIntegers() const;
  std::optional<llvm::SmallVector<float>> getFloats() const;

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
  Tensor gather(int64_t axis, llvm::ArrayRef<int64_t> indices) const;
  /// Reshapes a vector so that it broadcasts along `axis` of a tensor of
  /// `rank`.
  Tensor alongAxis(int64_t axis, int64_t rank) const;

  /// Keeps the axes, with size 1.
  Tensor reduce(ReduceKind kind, llvm::ArrayRef<int64_t> axes) const;

private:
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
  GraphBuilder(const mlir::OpBuilder &position, mlir::Location loc)
      : OpBuilder(position), loc(loc) {}
  GraphBuilder(const GraphBuilder &) = delete;
  virtual ~GraphBuilder() = default;

  mlir::Location getLoc() const { return loc; }
  void setLoc(mlir::Location location) { loc = location; }
  bool hasFailed() const { return failed; }
  /// Reports an error, unless there has been one.
  Tensor fail(const llvm::Twine &message);

  /// `type` is the result's type, or its element type if the op infers a shape.
  template <typename Op, typename... Args>
  Tensor make(mlir::Type type, Args &&...arguments) {
    if (failed)
      return abandon();
    mlir::FailureOr<mlir::Value> result =
        createChecked<Op>(*this, loc, type, std::forward<Args>(arguments)...);
    return mlir::succeeded(result) ? Tensor(*this, finishOp(*result))
                                   : abandon();
  }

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

  /// An op's optional list, which is null if every entry is the `usual` one.
  mlir::DenseI64ArrayAttr getUnlessAll(llvm::ArrayRef<int64_t> entries,
                                       int64_t usual);

protected:
  /// Sees the result of each valid op, and gives what stands for it.
  virtual mlir::Value finishOp(mlir::Value result) { return result; }

  /// Fails without a message.
  Tensor abandon() {
    failed = true;
    return {*this, nullptr};
  }

private:
  mlir::Location loc;
  bool failed = false;
};

template <typename Op, typename... Args>
Tensor Tensor::apply(Args &&...arguments) const {
  return builder->make<Op>(element(), value, std::forward<Args>(arguments)...);
}

/// The type whose stored values are `storage`'s. With several scales it is
/// quantized along `axis`. `verifyTensorType` has yet to see it.
mlir::Type getQuantizedType(mlir::Type storage, llvm::ArrayRef<float> scales,
                            llvm::ArrayRef<int64_t> zeroPoints,
                            int64_t axis = 0);

/// A type's scales are positive. This gives a negative one's magnitude, and for
/// 0 a scale so small that every product with it is requantized to real zero.
float getStandInScale(float scale);

/// Gives `count` integers of `bits` bits a byte each. In `packed`, the first of
/// each byte lies in its low bits.
std::vector<char> unpackIntegers(llvm::StringRef packed, int64_t count,
                                 unsigned bits, bool isSigned);

/// `(x - zeroPoints) * scales` in `f32`, where each of those serves `blockSize`
/// indices along `axis`. `zeroPoints` may be null. `scales` must have `x`'s
/// shape, but for the count of blocks along `axis`.
Tensor dequantizeBlocks(Tensor x, Tensor scales, Tensor zeroPoints,
                        int64_t axis, int64_t blockSize);

/// The plain integer type of a quantized type's stored values, `ui8` included.
/// Other types are their own.
mlir::Type getPlainType(mlir::Type element);

} // namespace lanewise::lw

#endif // LANEWISE_IMPORT_GRAPHBUILDER_H
