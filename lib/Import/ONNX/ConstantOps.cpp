//===- ConstantOps.cpp - ONNX's ops that make tensors from sizes ----------===//

#include "NodeBuilder.h"

using namespace mlir;
using lanewise::lw::Predicate;

namespace lanewise::onnx {
namespace {

Tensor constant(NodeBuilder &n) {
  if (n.has("value"))
    return n.getTensor("value");
  if (n.has("value_int"))
    return n.integers({}, n.getI64Type(), n.getInt("value_int"));
  if (n.has("value_float"))
    return n.numbers({}, n.getF32Type(), n.getFloat("value_float", 0));
  if (n.has("value_ints")) {
    Shape values = n.getInts("value_ints");
    return n.integers(std::ssize(values), n.getI64Type(), values);
  }
  if (!n.has("value_floats"))
    return n.fail("Constant has no value");
  auto values = llvm::to_vector_of<double>(n.getFloats("value_floats"));
  return n.numbers(std::ssize(values), n.getF32Type(), values);
}

Tensor constantOfShape(NodeBuilder &n) {
  Tensor value =
      n.has("value") ? n.getTensor("value") : n.numbers({}, n.getF32Type(), 0);
  return value.reshape({}).broadcastTo(n.getSizes("input"));
}

Size countFixedRange(NodeBuilder &n) {
  Type type = n.input(0).element();
  auto get = [&](StringRef name) -> long double {
    if (lw::isFloat(type))
      return n.getFloat(name, 1);
    return n.getInt(name);
  };
  long double start = get("start"), limit = get("limit"), delta = get("delta");
  // Runtimes count in f64. Integers are counted in `long double`, since the
  // largest do not fit an f64.
  long double steps = lw::isFloat(type)
                          ? (double(limit) - double(start)) / double(delta)
                          : (limit - start) / delta;
  if (!std::isfinite(steps)) {
    n.fail("Range has no end");
    return 0;
  }
  return int64_t(
      std::clamp<long double>(std::ceil(steps), 0, lw::kMaxElements));
}

Size countOpenRange(NodeBuilder &n) {
  bool isFloat = lw::isFloat(n.input(0).element());
  double delta = isFloat ? n.getFloat("delta", 1) : double(n.getInt("delta"));
  Tensor distance =
      delta > 0 ? n.input(1) - n.input(0) : n.input(0) - n.input(1);
  Tensor count =
      isFloat ? (distance / std::abs(delta)).apply<lw::CeilOp>()
              : (distance + (std::abs(delta) - 1))
                    .apply<lw::FloorDivOp>(distance.scalar(std::abs(delta)));
  std::optional<Sizes> known = count.cast(n.getI64Type()).getElements();
  if (known && known->size() == 1)
    return maximum(known->front(), 0);
  n.refuse("its length is no exact formula of the open sizes");
  return 0;
}

Tensor range(NodeBuilder &n) {
  n.requireOneType();
  Type type = n.input(0).element();
  bool isFixed = llvm::all_of(
      n.inputs, [](Tensor x) { return x.getIntegers() || x.getFloats(); });
  Size count = isFixed ? countFixedRange(n) : countOpenRange(n);
  Type wide = type.isF16() ? n.getF32Type() : type;
  Tensor offsets = n.iota(n.getI64Type(), count).cast(wide) *
                   n.input(2).reshape({}).cast(wide);
  return (n.input(0).reshape({}).cast(wide) + offsets).cast(type);
}

Tensor shape(NodeBuilder &n) {
  Sizes sizes = n.input(0).sizes();
  int64_t rank = std::ssize(sizes);
  auto resolve = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  int64_t start = resolve(n.getInt("start", 0));
  int64_t count = std::max<int64_t>(resolve(n.getInt("end", rank)) - start, 0);
  return n.fromSizes(n.getI64Type(), ArrayRef(sizes).slice(start, count));
}

Tensor size(NodeBuilder &n) {
  return n.fromSizes(n.getI64Type(), n.input(0).count(), /*isList=*/false);
}

/// For each element of the matrices in `x`, how far right of the diagonal it
/// is.
Tensor measureFromDiagonal(NodeBuilder &n, Tensor x) {
  return n.iota(n.getI64Type(), x.extent(-1)) -
         n.iota(n.getI64Type(), x.extent(-2)).alongAxis(0, 2);
}

Tensor eyeLike(NodeBuilder &n) {
  Tensor x = n.input(0);
  if (x.rank() != 2)
    return n.fail("EyeLike needs an input of rank 2");
  return measureFromDiagonal(n, x)
      .compare(Predicate::Eq, n.integers({}, n.getI64Type(), n.getInt("k", 0)))
      .cast(n.getElementType("dtype", x.element()));
}

Tensor trilu(NodeBuilder &n) {
  Tensor x = n.input(0);
  if (x.rank() < 2)
    return n.fail("Trilu needs an input of rank 2 or more");
  Tensor diagonal = measureFromDiagonal(n, x);
  Tensor offset = n.input(1) ? n.input(1).reshape({}) : diagonal.scalar(0);
  return diagonal
      .compare(n.getInt("upper", 1) ? Predicate::Ge : Predicate::Le, offset)
      .select(x, x.scalar(0));
}

constexpr Operator kOperators[] = {
    {"Constant", constant, kPlain, "",
     "value value_float value_floats value_int value_ints", "not sparse"},
    {"ConstantOfShape", constantOfShape, kPlain, "input!", "value"},
    {"EyeLike", eyeLike, kPlain, "input", "dtype k"},
    {"Range", range, kNumber, "start! limit! delta!", "stash_type=1"},
    {"Shape", shape, kPlain, "data", "start end"},
    {"Size", size, kPlain, "data"},
    {"Trilu", trilu, kPlain, "input k?", "upper"},
};

} // namespace

ArrayRef<Operator> getConstantOperators() { return kOperators; }

} // namespace lanewise::onnx
