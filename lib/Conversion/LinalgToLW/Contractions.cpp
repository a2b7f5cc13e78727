//===- Contractions.cpp - Linalg's sums of products as lw ops -------------===//
//
// The indexing maps say what each loop is, whichever named op they come from.
// The operands are then transposed and reshaped to the order that `lw` wants.
//
//===----------------------------------------------------------------------===//

#include "Raising.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lanewise::from_linalg {
namespace {

using Loops = SmallVector<unsigned>;

/// An operand of the product, less its zero point.
struct Factor {
  static std::optional<Factor> match(linalg::LinalgOp op, Value scalar);

  /// Gives `stored`, which holds the operand's elements, a type that says so.
  Tensor interpret(Tensor stored) const;

  /// The same factor as bytes, if it is bytes, or bytes that were widened and
  /// less a zero point, and perhaps padded with zeros after that.
  std::optional<Factor> narrow(GraphBuilder &builder) const;

  Value elements;
  Reading reading;
  int64_t zeroPoint = 0;
};

/// The axes of a tensor, as the loops that each of them joins.
class Arrangement {
public:
  Arrangement(ArrayRef<Loops> groups, ArrayRef<unsigned> loops);

  Tensor apply(Tensor x) const;
  /// Gives an arranged tensor its old axes, which have `shape`.
  Tensor undo(Tensor x, ArrayRef<int64_t> shape) const;

private:
  Shape order, counts;
};

class Contraction {
public:
  Contraction(GraphBuilder &builder, linalg::LinalgOp op, Factor data,
              Factor weights, Loops result)
      : builder(builder), op(op), data(std::move(data)),
        weights(std::move(weights)), result(std::move(result)),
        init(builder, op.getDpsInits()[0]) {}

  Tensor raise();

private:
  bool sortLoops();
  Tensor findBias();
  Tensor multiply();
  Tensor convolve(Tensor bias);
  Tensor convolveSpread(tensor::InsertSliceOp spread, Tensor filter,
                        Tensor bias, WindowAttributes attributes);

  GraphBuilder &builder;
  linalg::LinalgOp op;
  Factor data, weights;
  Loops result;
  Tensor init;
  /// The loops that move through the data and the result, the weights and the
  /// result, all three, and both factors.
  Loops rows, columns, groups, depth;
};

} // namespace

static Value skipExtension(Value scalar) {
  auto extension = scalar.getDefiningOp<arith::ExtSIOp>();
  return extension ? extension.getIn() : scalar;
}

std::optional<Factor> Factor::match(linalg::LinalgOp op, Value scalar) {
  auto findOperand = [&](Value value) {
    value = skipExtension(value);
    return llvm::is_contained(op.getRegionInputArgs(), value)
               ? op.getMatchingOpOperand(cast<BlockArgument>(value))
               : nullptr;
  };
  std::optional<double> zeroPoint = 0;
  if (auto difference = scalar.getDefiningOp<arith::SubIOp>()) {
    OpOperand *given = findOperand(difference.getRhs());
    zeroPoint = getSplat(given ? given->get() : difference.getRhs());
    scalar = difference.getLhs();
  }
  OpOperand *operand = findOperand(scalar);
  if (!operand || !isa<TensorType>(operand->get().getType()) || !zeroPoint ||
      std::abs(*zeroPoint) > INT16_MAX)
    return std::nullopt;
  std::optional<Reading> reading = Reading::get(op, *operand);
  if (!reading)
    return std::nullopt;
  return Factor{operand->get(), *reading, int64_t(*zeroPoint)};
}

std::optional<Factor> Factor::narrow(GraphBuilder &builder) const {
  if (getElementTypeOrSelf(elements).isInteger(8))
    return *this;
  auto pad = elements.getDefiningOp<lw::PadOp>();
  Value wide = pad ? pad.getInput() : elements;
  auto difference = wide.getDefiningOp<lw::SubOp>();
  std::optional<double> offset = difference ? getSplat(difference.getRhs()) : 0;
  auto cast =
      (difference ? difference.getLhs() : wide).getDefiningOp<lw::CastOp>();
  if (zeroPoint != 0 || !offset || !cast || cast.getType() != wide.getType() ||
      !getElementTypeOrSelf(wide).isInteger(32) ||
      (pad && !(pad.getValue() && getSplat(pad.getValue()) == 0)))
    return std::nullopt;
  Tensor bytes(builder, cast.getInput());
  if (!bytes.element().isInteger(8) ||
      *offset < double(lw::getStorageMin(bytes.element())) ||
      *offset > double(lw::getStorageMax(bytes.element())))
    return std::nullopt;
  if (pad)
    bytes = bytes.apply<lw::PadOp>(bytes.scalar(*offset), pad.getPads());
  return Factor{bytes, reading, int64_t(*offset)};
}

Tensor Factor::interpret(Tensor stored) const {
  if (zeroPoint == 0 || !stored)
    return stored;
  return stored.bitcast(
      lw::getQuantizedType(stored.element(), 1.0F, zeroPoint));
}

Arrangement::Arrangement(ArrayRef<Loops> groups, ArrayRef<unsigned> loops) {
  for (const Loops &group : groups) {
    counts.push_back(std::ssize(group));
    for (unsigned loop : group)
      order.push_back(llvm::find(loops, loop) - loops.begin());
  }
}

Tensor Arrangement::apply(Tensor x) const {
  if (!x)
    return x;
  Shape moved = applyPermutation(x.shape(), order);
  ArrayRef<int64_t> rest = moved;
  Shape joined;
  for (int64_t count : counts) {
    joined.push_back(llvm::product_of(rest.take_front(count)));
    rest = rest.drop_front(count);
  }
  bool keepsOrder = llvm::is_sorted(llvm::filter_to_vector(
      order, [&](int64_t axis) { return x.dim(axis) != 1; }));
  return reshapeSource(keepsOrder ? x : x.transpose(order), joined);
}

Tensor Arrangement::undo(Tensor x, ArrayRef<int64_t> shape) const {
  return reshapeSource(x, applyPermutation(shape, order))
      .transpose(invertPermutationVector(order));
}

static Loops join(const Loops &outer, const Loops &inner) {
  return llvm::to_vector(llvm::concat<const unsigned>(outer, inner));
}

/// Fails if a loop has none of the roles.
bool Contraction::sortLoops() {
  Loops positions, offsets;
  for (const Window &window : data.reading.windows) {
    if (!llvm::is_contained(result, window.position) ||
        !llvm::is_contained(weights.reading.loops, window.offset) ||
        llvm::is_contained(weights.reading.loops, window.position) ||
        llvm::is_contained(result, window.offset))
      return false;
    positions.push_back(window.position);
    offsets.push_back(window.offset);
  }
  SmallVector<utils::IteratorType> kinds = op.getIteratorTypesArray();
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    if (llvm::is_contained(join(positions, offsets), loop))
      continue;
    bool inData = llvm::is_contained(data.reading.loops, loop),
         inWeights = llvm::is_contained(weights.reading.loops, loop),
         inResult = llvm::is_contained(result, loop);
    if (inData + inWeights + inResult < 2 ||
        inResult == linalg::isReductionIterator(kinds[loop]))
      return false;
    (!inWeights ? rows
     : !inData  ? columns
     : inResult ? groups
                : depth)
        .push_back(loop);
  }
  return weights.reading.windows.empty();
}

/// The start of the sums, if it has one number for each channel.
Tensor Contraction::findBias() {
  auto broadcast = Value(init).getDefiningOp<lw::BroadcastOp>();
  if (!broadcast)
    return {};
  Tensor bias(builder, broadcast.getInput());
  Shape own = bias.shape(), wanted = init.shape();
  own.insert(own.begin(), wanted.size() - own.size(), 1);
  Loops channels = join(groups, columns), others;
  for (auto [loop, size, extent] : llvm::zip(result, own, wanted)) {
    if (llvm::is_contained(channels, loop))
      continue;
    if (size != 1)
      return {};
    extent = 1;
    others.push_back(loop);
  }
  return Arrangement({join(others, channels)}, result)
      .apply(reshapeSource(bias, own).broadcast(wanted));
}

Tensor Contraction::multiply() {
  SmallVector<Loops, 3> left = {groups, rows, depth},
                        right = {groups, depth, columns},
                        product = {groups, rows, columns};
  size_t skipped = groups.empty();
  auto arrange = [&](const Factor &factor, ArrayRef<Loops> axes) {
    return Arrangement(axes.drop_front(skipped), factor.reading.loops)
        .apply({builder, factor.elements});
  };
  Tensor lhs = arrange(data, left), rhs = arrange(weights, right);
  // The product repeats one matrix of weights by itself.
  if (auto repeat = rhs ? Value(rhs).getDefiningOp<lw::BroadcastOp>() : nullptr;
      repeat &&
      lw::getShape(repeat.getInput()) == lw::getShape(rhs).take_back(2))
    rhs = {builder, repeat.getInput()};
  lhs = data.interpret(lhs);
  rhs = weights.interpret(rhs);
  return Arrangement(ArrayRef(product).drop_front(skipped), result)
      .undo(builder.make<lw::MatMulOp>(init.element(), lhs, rhs,
                                       /*bias=*/nullptr),
            init.shape());
}

/// Reverses the axes that have windows, or undoes a reversal of just those.
static Tensor mirror(Tensor filter, const WindowAttributes &attributes) {
  Shape shape = filter.shape(), starts(shape.size(), 0),
        strides(shape.size(), 1);
  for (size_t axis : llvm::seq(attributes.strides.size())) {
    starts[attributes.first + axis] = shape[attributes.first + axis] - 1;
    strides[attributes.first + axis] = starts[attributes.first + axis] ? -1 : 1;
  }
  if (auto slice = Value(filter).getDefiningOp<lw::SliceOp>();
      slice && slice.getInput().getType() == slice.getType() &&
      slice.getStrides() == ArrayRef(strides))
    return {filter.getBuilder(), slice.getInput()};
  return filter.sliceAxes(starts, shape, strides);
}

/// A convolution of data that is spread out among zeros is a transposed one.
Tensor Contraction::convolveSpread(tensor::InsertSliceOp spread, Tensor filter,
                                   Tensor bias, WindowAttributes attributes) {
  auto offsets = getConstantIntValues(spread.getMixedOffsets()),
       steps = getConstantIntValues(spread.getMixedStrides());
  ArrayRef<int64_t> part = spread.getSourceType().getShape(),
                    whole = spread.getType().getShape();
  size_t count = attributes.strides.size();
  if (!offsets || !steps || part != spread.getStaticSizes() ||
      !spread.getSourceType().hasStaticShape() ||
      getSplat(spread.getDest()) != double(data.zeroPoint) ||
      llvm::count(attributes.strides, 1) != std::ssize(attributes.strides) ||
      llvm::count(attributes.pads, 0) != std::ssize(attributes.pads))
    return {};
  for (size_t axis : llvm::seq(whole.size())) {
    size_t index = axis - attributes.first;
    if ((*steps)[axis] < 1 || (index >= count && part[axis] != whole[axis]))
      return {};
    if (index >= count)
      continue;
    int64_t reach =
                (filter.dim(int64_t(axis)) - 1) * attributes.dilations[index],
            last = (*offsets)[axis] + (part[axis] - 1) * (*steps)[axis];
    attributes.strides[index] = (*steps)[axis];
    attributes.pads[index] = reach - (*offsets)[axis];
    attributes.pads[count + index] = reach - (whole[axis] - 1 - last);
  }
  Tensor x = data.interpret({builder, spread.getSource()});
  filter = weights.interpret(mirror(filter, attributes));
  int64_t channels = attributes.first == 1 ? -1 : 1;
  return builder.make<lw::ConvTransposeOp>(
      init.element(), x, filter, bias,
      builder.getUnlessAll(attributes.strides, 1),
      builder.getUnlessAll(attributes.dilations, 1),
      builder.getUnlessAll(attributes.pads, 0),
      x.dim(channels) / filter.dim(channels), attributes.layout);
}

Tensor Contraction::convolve(Tensor bias) {
  const Reading &reading = data.reading;
  WindowAttributes attributes(
      reading.windows, reading.loops.back() == reading.windows.back().position);
  auto arrange = [&](const Loops &outer, unsigned Window::*role,
                     const Loops &channels, const Loops &loops) {
    SmallVector<Loops> axes = {outer};
    for (const Window &window : reading.windows)
      axes.push_back({window.*role});
    axes.insert(attributes.first == 1 ? axes.end() : axes.begin() + 1,
                channels);
    return Arrangement(axes, loops);
  };
  Tensor x =
      arrange(rows, &Window::position, join(groups, depth), reading.loops)
          .apply({builder, data.elements});
  Tensor filter = arrange(join(groups, columns), &Window::offset, depth,
                          weights.reading.loops)
                      .apply({builder, weights.elements});
  if (!x || !filter)
    return {};
  x = attributes.absorbPad(x, double(data.zeroPoint));

  Tensor sums;
  if (auto spread = Value(x).getDefiningOp<tensor::InsertSliceOp>())
    sums = convolveSpread(spread, filter, bias, attributes);
  if (!sums) {
    int64_t channels = attributes.first == 1 ? -1 : 1;
    x = data.interpret(x);
    filter = weights.interpret(filter);
    sums = builder.make<lw::ConvOp>(
        init.element(), x, filter, bias,
        builder.getUnlessAll(attributes.strides, 1),
        builder.getUnlessAll(attributes.dilations, 1),
        builder.getUnlessAll(attributes.pads, 0),
        x.dim(channels) / filter.dim(channels), attributes.layout);
  }
  // Linalg's loops may stop before the last window that fits.
  if (sums.size() != init.size())
    return {};
  return arrange(rows, &Window::position, join(groups, columns), result)
      .undo(sums, init.shape());
}

Tensor Contraction::raise() {
  if (!sortLoops())
    return {};
  bool hasWindows = !data.reading.windows.empty();
  Tensor bias = hasWindows ? findBias() : Tensor();
  Tensor sums = hasWindows ? convolve(bias) : multiply();
  return !sums || bias || getSplat(init) == 0 ? sums : sums + init;
}

Tensor raiseContraction(GraphBuilder &builder, linalg::LinalgOp op) {
  Value term;
  if (!isa_and_present<arith::AddFOp, arith::AddIOp>(matchJoin(op, term)) ||
      !isa_and_present<arith::MulFOp, arith::MulIOp>(term.getDefiningOp()))
    return {};
  auto data = Factor::match(op, term.getDefiningOp()->getOperand(0)),
       weights = Factor::match(op, term.getDefiningOp()->getOperand(1));
  std::optional<Reading> result = Reading::get(op, *op.getDpsInitOperand(0));
  if (!data || !weights || !result || !result->windows.empty())
    return {};
  if (!weights->reading.windows.empty())
    std::swap(data, weights);
  if (auto bytes = data->narrow(builder))
    if (auto weightBytes = weights->narrow(builder))
      std::tie(data, weights) = std::pair(bytes, weightBytes);
  return Contraction(builder, op, *data, *weights, result->loops).raise();
}

} // namespace lanewise::from_linalg
