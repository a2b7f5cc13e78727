//===- GraphBuilder.cpp - Writes lw graphs as formulas --------------------===//

#include "lanewise/Import/GraphBuilder.h"

#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Values.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace lanewise::lw {

bool isWithinLimits(ArrayRef<int64_t> shape) {
  int64_t product = 1;
  for (int64_t size : shape) {
    if (size < 0 || size > kMaxElements / product)
      return false;
    product *= std::max<int64_t>(size, 1);
  }
  return std::ssize(shape) <= kMaxRank;
}

bool mayBeWithinLimits(ArrayRef<int64_t> shape) {
  Shape least(shape);
  llvm::replace(least, ShapedType::kDynamic, int64_t{1});
  return isWithinLimits(least);
}

Type getQuantizedType(Type storage, ArrayRef<float> scales,
                      ArrayRef<int64_t> zeroPoints, int64_t axis) {
  MLIRContext *context = storage.getContext();
  unsigned flags = isUnsigned(storage) ? 0 : quant::QuantizationFlags::Signed;
  Type expressed = Float32Type::get(context);
  // Build the type unchecked. `verifyTensorType` reports a bad scale later.
  if (scales.size() == 1)
    return quant::UniformQuantizedType::get(
        flags, getStorageType(storage), expressed, scales[0], zeroPoints[0],
        getStorageMin(storage), getStorageMax(storage));
  return quant::UniformQuantizedPerAxisType::get(
      flags, getStorageType(storage), expressed,
      llvm::to_vector_of<double>(scales), zeroPoints, int32_t(axis),
      getStorageMin(storage), getStorageMax(storage));
}

float getStandInScale(float scale) {
  return scale == 0 ? std::numeric_limits<float>::min() : std::abs(scale);
}

Type getPlainType(Type element) {
  auto quantized = dyn_cast<quant::QuantizedType>(element);
  if (!quantized)
    return element;
  return IntegerType::get(
      element.getContext(), quantized.getStorageTypeIntegralWidth(),
      quantized.isSigned() ? IntegerType::Signless : IntegerType::Unsigned);
}

//===----------------------------------------------------------------------===//
// GraphBuilder
//===----------------------------------------------------------------------===//

Tensor GraphBuilder::fail(const Twine &message) {
  if (!failed)
    emitError(loc, message);
  return abandon();
}

bool GraphBuilder::attempt(function_ref<void()> build) {
  if (failed)
    return false;
  ScopedDiagnosticHandler quiet(getContext(),
                                [](Diagnostic &) { return success(); });
  build();
  if (!std::exchange(failed, false))
    return true;
  forgetFailure();
  return false;
}

Tensor GraphBuilder::complete(Operation *op) {
  GraphSizes *open = getOpenSizes();
  if (open && mlir::failed(open->reconcile(op))) {
    op->erase();
    return abandon();
  }
  FailureOr<Value> verified = detail::inferAndVerify(op);
  if (mlir::failed(verified))
    return abandon();
  Value result = finishOp(*verified);
  if (open && !(result = open->learn(*this, result)))
    return abandon();
  return {*this, result};
}

RankedTensorType GraphBuilder::getTensorType(ArrayRef<int64_t> shape,
                                             Type element) {
  if (isWithinLimits(shape))
    return RankedTensorType::get(shape, element);
  fail(llvm::formatv("shape [{0}] is negative or too large",
                     llvm::make_range(shape.begin(), shape.end())));
  return nullptr;
}

Tensor GraphBuilder::constant(ArrayRef<int64_t> shape, Type element,
                              ArrayRef<char> bytes) {
  RankedTensorType type = getTensorType(shape, element);
  if (failed)
    return abandon();
  return {*this, createConstant(*this, loc, type, bytes)};
}

Tensor GraphBuilder::integers(ArrayRef<int64_t> shape, Type element,
                              ArrayRef<int64_t> values) {
  unsigned width = getElementBytes(element);
  SmallVector<char> bytes;
  for (int64_t value : values)
    for (unsigned i = 0; i < width; ++i)
      bytes.push_back(char(value >> (8 * i)));
  return constant(shape, element, bytes);
}

Tensor GraphBuilder::numbers(ArrayRef<int64_t> shape, Type element,
                             ArrayRef<double> values) {
  auto getBits = [&](double value) {
    APFloat number(value);
    bool exact = false;
    if (auto type = dyn_cast<FloatType>(element)) {
      number.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                     &exact);
      return int64_t(number.bitcastToAPInt().getZExtValue());
    }
    APSInt integer(64, /*isUnsigned=*/false);
    number.convertToInteger(integer, APFloat::rmTowardZero, &exact);
    return integer.getSExtValue();
  };
  return integers(shape, element, llvm::map_to_vector(values, getBits));
}

DenseI64ArrayAttr GraphBuilder::getUnlessAll(ArrayRef<int64_t> entries,
                                             int64_t usual) {
  return llvm::count(entries, usual) == std::ssize(entries)
             ? nullptr
             : getDenseI64ArrayAttr(entries);
}

//===----------------------------------------------------------------------===//
// Queries
//===----------------------------------------------------------------------===//

Type Tensor::element() const {
  return value ? getElementTypeOrSelf(value) : builder->getF32Type();
}

int64_t Tensor::rank() const { return value ? getRank(value) : 0; }

bool Tensor::requireAxis(int64_t axis) const {
  if (axis >= 0 && axis < rank())
    return true;
  builder->fail("needs a tensor with an axis " + Twine(axis));
  return false;
}

Sizes Tensor::sizes() const {
  if (!value)
    return {};
  GraphSizes *open = builder->getOpenSizes();
  return open ? open->getSizes(value)
              : llvm::to_vector_of<Size, 4>(getShape(value));
}

Size Tensor::extent(int64_t axis) const {
  if (axis < 0)
    axis += rank();
  return axis >= 0 && axis < rank() ? sizes()[axis] : 1;
}

Shape Tensor::shape() const {
  Shape fixed;
  for (const Size &size : sizes())
    fixed.push_back(builder->getFixed(size));
  return fixed;
}

int64_t Tensor::dim(int64_t axis) const {
  return value ? builder->getFixed(extent(axis)) : 1;
}

int64_t Tensor::size() const { return ShapedType::getNumElements(shape()); }

template <typename T>
static std::optional<SmallVector<T>>
readElements(Tensor tensor, T (ConstantBytes::*read)(Type, int64_t) const) {
  std::optional<ConstantBytes> constant = ConstantBytes::get(Value(tensor));
  if (!constant)
    return std::nullopt;
  SmallVector<T> values;
  for (int64_t i : llvm::seq(tensor.size()))
    values.push_back((*constant.*read)(tensor.element(), i));
  return values;
}

std::optional<SmallVector<int64_t>> Tensor::getIntegers() const {
  if (!value || isFloat(element()))
    return std::nullopt;
  return readElements(*this, &ConstantBytes::getInteger);
}

std::optional<SmallVector<float>> Tensor::getFloats() const {
  if (!value || !isFloat(element()))
    return std::nullopt;
  return readElements(*this, &ConstantBytes::getFloat);
}

std::optional<Sizes> Tensor::getElements() const {
  if (std::optional<SmallVector<int64_t>> integers = getIntegers())
    return llvm::to_vector_of<Size, 4>(*integers);
  GraphSizes *open = value ? builder->getOpenSizes() : nullptr;
  return open ? open->getElements(value) : std::nullopt;
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

Tensor Tensor::scalar(double number) const {
  return builder->numbers({}, element(), number);
}

static Overflow getWrapping(Type element) {
  return isPlainInteger(element) ? Overflow::Wrap : Overflow::Saturate;
}

Tensor operator+(Tensor lhs, Tensor rhs) {
  return lhs.apply<AddOp>(rhs, getWrapping(lhs.element()));
}

Tensor operator-(Tensor lhs, Tensor rhs) {
  return lhs.apply<SubOp>(rhs, getWrapping(lhs.element()));
}

Tensor operator*(Tensor lhs, Tensor rhs) {
  return lhs.apply<MulOp>(rhs, getWrapping(lhs.element()));
}

Tensor operator/(Tensor lhs, Tensor rhs) { return lhs.apply<DivOp>(rhs); }

Tensor Tensor::cast(Type to, Rounding rounding) const {
  if (to == element())
    return *this;
  Overflow overflow =
      isPlainInteger(to) ? getWrapping(element()) : Overflow::Saturate;
  return builder->make<CastOp>(to, value, overflow, rounding);
}

Tensor Tensor::bitcast(Type to) const {
  if (to == element())
    return *this;
  if (auto earlier = value ? value.getDefiningOp<BitcastOp>() : nullptr)
    return Tensor(*builder, earlier.getInput()).bitcast(to);
  return builder->make<BitcastOp>(to, value);
}

Tensor Tensor::compare(Predicate predicate, Tensor other) const {
  return builder->make<CompareOp>(builder->getI1Type(), predicate, value,
                                  other);
}

Tensor Tensor::select(Tensor onTrue, Tensor onFalse) const {
  return builder->make<SelectOp>(onTrue.element(), value, onTrue, onFalse);
}

Tensor Tensor::clamp(std::optional<double> min, std::optional<double> max,
                     Type to) const {
  auto getBound = [&](std::optional<double> bound) {
    return bound ? builder->getF64FloatAttr(*bound) : nullptr;
  };
  return builder->make<ClampOp>(to ? to : element(), value, getBound(min),
                                getBound(max));
}

//===----------------------------------------------------------------------===//
// Ops that change the shape
//===----------------------------------------------------------------------===//

Tensor Tensor::reshape(ArrayRef<int64_t> to) const {
  return reshapeTo(llvm::to_vector_of<Size, 4>(to));
}

Tensor Tensor::broadcast(ArrayRef<int64_t> to) const {
  return broadcastTo(llvm::to_vector_of<Size, 4>(to));
}

Tensor Tensor::transpose(ArrayRef<int64_t> permutation) const {
  if (llvm::equal(permutation, llvm::seq(rank())))
    return *this;
  Type moved = element();
  if (std::optional<unsigned> axis = getQuantizedAxis(moved))
    moved = withQuantizedAxis(moved, llvm::find(permutation, *axis) -
                                         permutation.begin());
  return builder->make<TransposeOp>(moved, value, permutation);
}

Tensor Tensor::moveAxis(int64_t from, int64_t to) const {
  if (!value)
    return *this;
  if (!requireAxis(from) || !requireAxis(to))
    return {*builder, nullptr};
  auto permutation = llvm::to_vector(llvm::seq(rank()));
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return transpose(permutation);
}

Tensor Tensor::slice(int64_t axis, int64_t start, int64_t size,
                     int64_t stride) const {
  return crop(axis, {start, size, stride});
}

Tensor Tensor::sliceAxes(ArrayRef<int64_t> starts, ArrayRef<int64_t> sizes,
                         ArrayRef<int64_t> strides) const {
  return apply<SliceOp>(starts, sizes, builder->getUnlessAll(strides, 1));
}

Tensor Tensor::tile(ArrayRef<int64_t> repeats) const {
  return tileBy(llvm::to_vector_of<Size, 4>(repeats));
}

Tensor Tensor::gather(int64_t axis, ArrayRef<int64_t> indices) const {
  if (llvm::equal(indices, llvm::seq(dim(axis))))
    return *this;
  Type type = llvm::isInt<32>(dim(axis)) ? builder->getI32Type()
                                         : builder->getI64Type();
  return apply<GatherOp>(builder->integers(std::ssize(indices), type, indices),
                         axis);
}

Tensor Tensor::alongAxis(int64_t axis, int64_t rank) const {
  Sizes to(std::max<int64_t>(rank - axis, 1), 1);
  to.front() = count();
  return reshapeTo(to);
}

Tensor Tensor::reduce(ReduceKind kind, ArrayRef<int64_t> axes) const {
  if (axes.empty())
    return *this;
  Sizes kept = sizes();
  for (auto [axis, size] : llvm::enumerate(kept))
    if (llvm::is_contained(axes, int64_t(axis)))
      size = 1;
  return builder->make<ReduceOp>(element(), kind, value, axes).reshapeTo(kept);
}

} // namespace lanewise::lw
