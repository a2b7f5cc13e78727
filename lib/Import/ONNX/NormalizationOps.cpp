//===- NormalizationOps.cpp - ONNX's softmaxes and normalizations ---------===//

#include "NodeBuilder.h"

using namespace mlir;
using lanewise::lw::ReduceKind;

namespace lanewise::onnx {
namespace {

//===----------------------------------------------------------------------===//
// The softmax family
//===----------------------------------------------------------------------===//

Tensor softmax(Tensor x, int64_t axis) {
  return x.apply<lw::SoftmaxOp>(axis, APFloat(1.0F));
}

Tensor hardmax(Tensor x, int64_t axis) {
  lw::GraphBuilder &builder = x.getBuilder();
  Type type = builder.getI32Type();
  return markIndices(
             builder.make<lw::ArgReduceOp>(type, lw::Extremum::Max, x, axis),
             x.extent(axis), axis)
      .cast(x.element());
}

/// Before opset 13, the axes from `axis` on count as one.
template <Tensor (*normalize)(Tensor, int64_t axis)>
Tensor alongAxis(NodeBuilder &n) {
  Tensor x = n.input(0);
  bool flattens = n.opset() < 13;
  int64_t axis = n.resolveAxis(n.getInt("axis", flattens ? 1 : -1), x.rank());
  Sizes sizes = x.sizes();
  if (flattens && !n.hasFailed()) {
    sizes[axis] = multiplyAll(ArrayRef(sizes).drop_front(axis));
    sizes.truncate(axis + 1);
  }
  Tensor rows = x.reshapeTo(sizes);
  return n.hasFailed() ? x : normalize(rows, axis).reshapeTo(x.sizes());
}

//===----------------------------------------------------------------------===//
// Normalizations
//===----------------------------------------------------------------------===//

struct Moments {
  Moments(Tensor x, ArrayRef<int64_t> axes)
      : mean(x.reduce(ReduceKind::Mean, axes)), centered(x - mean),
        variance((centered * centered).reduce(ReduceKind::Mean, axes)) {}

  Tensor mean, centered, variance;
};

Tensor getInverseDeviation(NodeBuilder &n, Tensor variance) {
  return (variance + n.getFloat("epsilon", 1e-5F)).apply<lw::RsqrtOp>();
}

/// Input `index`, made to broadcast along the channels of a tensor of `rank`.
Tensor getPerChannel(NodeBuilder &n, size_t index, int64_t rank) {
  Tensor values = n.input(index);
  return values.rank() == 1 ? values.alongAxis(1, rank) : values;
}

/// The elements of one channel of one sample.
Size countPlane(Tensor x) {
  return multiplyAll(ArrayRef<Size>(x.sizes()).drop_front(2));
}

Tensor batchNormalization(NodeBuilder &n) {
  Tensor x = n.input(0).cast(n.getF32Type());
  bool trains = n.getInt("training_mode", 0);
  if (!trains && n.outputCount() > 1)
    return n.refuse("it has the outputs of training");
  auto get = [&](size_t index) {
    return getPerChannel(n, index, x.rank()).cast(x.element());
  };
  Tensor mean = get(3), variance = get(4);
  if (trains) {
    Shape axes = getAxisRange(0, x.rank());
    llvm::erase(axes, 1);
    Moments batch(x, axes);
    float momentum = n.getFloat("momentum", 0.9F);
    auto update = [&](Tensor running, Tensor current) {
      return running * momentum +
             current.reshape(running.shape()).cast(running.element()) *
                 (1 - momentum);
    };
    n.laterOutputs = {update(n.input(3), batch.mean),
                      update(n.input(4), batch.variance)};
    mean = batch.mean;
    variance = batch.variance;
  }
  // Subtracting first keeps the digits of values near a large mean.
  Tensor factor = get(1) * getInverseDeviation(n, variance);
  return ((x - mean) * factor + get(2)).cast(n.input(0).element());
}

Tensor instanceNormalization(NodeBuilder &n) {
  int64_t rank = n.input(0).rank();
  Moments moments(n.input(0), getAxisRange(2, rank));
  return moments.centered * (getInverseDeviation(n, moments.variance) *
                             getPerChannel(n, 1, rank)) +
         getPerChannel(n, 2, rank);
}

Tensor groupNormalization(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t groups = n.getInt("num_groups");
  if (x.rank() < 2 || x.count() == 0 || groups < 1 || x.dim(1) % groups != 0)
    return n.fail("GroupNormalization's 'num_groups' must divide the channels "
                  "of an input that is not empty");
  Moments moments(
      x.reshapeTo({x.extent(0), groups, x.dim(1) / groups * countPlane(x)}), 2);
  Tensor normal = moments.centered * getInverseDeviation(n, moments.variance);
  // Before opset 21, scale and bias are per group.
  if (n.opset() >= 21)
    normal = normal.reshapeTo(x.sizes());
  return (normal * getPerChannel(n, 1, normal.rank()) +
          getPerChannel(n, 2, normal.rank()))
      .reshapeTo(x.sizes());
}

Shape getTrailingAxes(NodeBuilder &n) {
  int64_t rank = n.input(0).rank();
  return getAxisRange(n.resolveAxis(n.getInt("axis", -1), rank), rank);
}

Tensor layerNormalization(NodeBuilder &n) {
  Moments moments(n.input(0), getTrailingAxes(n));
  Tensor inverse = getInverseDeviation(n, moments.variance);
  n.laterOutputs = {moments.mean, inverse};
  Tensor scaled = moments.centered * inverse * n.input(1);
  return n.input(2) ? scaled + n.input(2) : scaled;
}

Tensor rmsNormalization(NodeBuilder &n) {
  Tensor x = n.input(0).cast(n.getF32Type()), scale = n.input(1);
  Tensor meanSquare = (x * x).reduce(ReduceKind::Mean, getTrailingAxes(n));
  return (x * getInverseDeviation(n, meanSquare)).cast(scale.element()) * scale;
}

Tensor meanVarianceNormalization(NodeBuilder &n) {
  Moments moments(n.input(0), n.getAxes(n.input(0).rank(), {0, 2, 3}));
  return moments.centered /
         (moments.variance.apply<lw::SqrtOp>() + n.getFloat("epsilon", 1e-9F));
}

Tensor lpNormalization(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t axis = n.resolveAxis(n.getInt("axis", -1), x.rank());
  Tensor norm = n.getInt("p", 2) == 1
                    ? x.apply<lw::AbsOp>().reduce(ReduceKind::Sum, axis)
                    : (x * x).reduce(ReduceKind::Sum, axis).apply<lw::SqrtOp>();
  return norm.compare(lw::Predicate::Eq, x.scalar(0))
      .select(x.scalar(0), x / norm);
}

/// The channels are the one spatial axis of a pool.
Tensor localResponseNormalization(NodeBuilder &n) {
  Tensor x = n.input(0);
  int64_t size = n.getInt("size");
  if (x.rank() < 2 || x.count() == 0 || size < 1)
    return n.fail("LRN needs a positive 'size' and an input with channels that "
                  "is not empty");
  Tensor squares = (x * x).reshapeTo({x.extent(0), x.extent(1), countPlane(x)});
  Tensor sum = n.make<lw::PoolOp>(
      x.element(), lw::PoolKind::Sum, squares, ArrayRef(size),
      /*strides=*/nullptr, /*dilations=*/nullptr,
      n.getDenseI64ArrayAttr({(size - 1) / 2, size / 2}));
  Tensor base =
      sum.reshapeTo(x.sizes()) * (n.getFloat("alpha", 1e-4F) / float(size)) +
      n.getFloat("bias", 1);
  return x / base.apply<lw::PowOp>(x.scalar(n.getFloat("beta", 0.75)));
}

constexpr Operator kOperators[] = {
    {"BatchNormalization", batchNormalization, Float, "X scale B mean var",
     "epsilon momentum spatial=1 training_mode", "", 7},
    {"GroupNormalization", inF32<groupNormalization>, Float, "X scale bias",
     "epsilon num_groups stash_type=1"},
    {"Hardmax", alongAxis<hardmax>, Float, "input", "axis"},
    {"InstanceNormalization", inF32<instanceNormalization>, Float,
     "input scale B", "epsilon"},
    {"LRN", inF32<localResponseNormalization>, Float, "X",
     "alpha beta bias size"},
    {"LayerNormalization", inF32<layerNormalization>, Float, "X Scale B?",
     "axis epsilon stash_type=1"},
    {"LogSoftmax", inF32<alongAxis<lw::logSoftmax>>, Float, "input", "axis"},
    {"LpNormalization", inF32<lpNormalization>, Float, "input", "axis p=1|2"},
    {"MeanVarianceNormalization", inF32<meanVarianceNormalization>, Float, "X",
     "axes epsilon"},
    {"RMSNormalization", rmsNormalization, Float, "X scale",
     "axis epsilon stash_type=1"},
    {"Softmax", alongAxis<softmax>, Float, "input", "axis"},
};

} // namespace

ArrayRef<Operator> getNormalizationOperators() { return kOperators; }

} // namespace lanewise::onnx
