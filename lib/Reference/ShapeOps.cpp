//===- ShapeOps.cpp - Reference ops that move data ------------------------===//

#include "Evaluate.h"
#include "FixedPoint.h"

#include <cmath>

using namespace mlir;

namespace lanewise::reference {

/// Copies each element of `out` from the index of `x` that `source` gives.
static void pick(const Tensor &x, Tensor &out, auto source) {
  forEachIndex(out.shape, [&](int64_t position, const Index &index) {
    out.copy(position, x, x.positionOf(source(index)));
  });
}

/// Copies an element, through `f32` if it is quantized differently.
static void convert(const Tensor &x, int64_t from, Tensor &out, int64_t to) {
  if (x.element == out.element)
    out.copy(to, x, from);
  else
    out.setReal(to, x.real(from));
}

static void evaluate(lw::StackOp op, Operands inputs, Tensor &out) {
  unsigned axis = op.getPositiveAxis();
  forEachIndex(out.shape, [&](int64_t position, Index index) {
    const Tensor &x = *inputs[index[axis]];
    index.erase(index.begin() + axis);
    convert(x, x.positionOf(index), out, position);
  });
}

static void convertUnsignedByte(const Tensor &x, int64_t from, Tensor &out,
                                int64_t to) {
  float ratio = x.scale() * (1 / out.scale());
  float value =
      std::fma(float(x.stored(from)), ratio, float(-x.zeroPoint()) * ratio);
  out.setCentered(to, toInteger(std::round(value)));
}

static void evaluate(lw::ConcatOp op, Operands inputs, Tensor &out) {
  auto isUnsignedByte = [](const Tensor &tensor) {
    return tensor.bits() == 8 && tensor.element.isUnsigned;
  };
  unsigned axis = op.getPositiveAxis();
  int64_t start = 0;
  for (const Tensor *x : inputs) {
    auto *move =
        x->element != out.element && isUnsignedByte(*x) && isUnsignedByte(out)
            ? convertUnsignedByte
            : convert;
    forEachIndex(x->shape, [&](int64_t position, Index index) {
      index[axis] += start;
      move(*x, position, out, out.positionOf(index));
    });
    start += x->shape[axis];
  }
}

static void evaluate(lw::ReshapeOp, Operands inputs, Tensor &out) {
  out.bytes = inputs[0]->bytes;
}

static void evaluate(lw::BroadcastOp, Operands inputs, Tensor &out) {
  out.bytes = inputs[0]->broadcastTo(out.shape).bytes;
}

static void evaluate(lw::TransposeOp op, Operands inputs, Tensor &out) {
  ArrayRef<int64_t> permutation = op.getPermutation();
  pick(*inputs[0], out, [&](const Index &index) {
    Index source(index.size());
    for (unsigned axis = 0; axis < index.size(); ++axis)
      source[permutation[axis]] = index[axis];
    return source;
  });
}

static void evaluate(lw::SliceOp op, Operands inputs, Tensor &out) {
  ArrayRef<int64_t> starts = op.getStarts();
  Index strides;
  for (unsigned axis = 0; axis < out.rank(); ++axis)
    strides.push_back(op.getStride(axis));
  pick(*inputs[0], out, [&](Index index) {
    for (unsigned axis = 0; axis < index.size(); ++axis)
      index[axis] = starts[axis] + index[axis] * strides[axis];
    return index;
  });
}

/// The element that padding repeats at `index` of an axis of `size` elements.
static std::optional<int64_t> findPadSource(lw::PadMode mode, int64_t index,
                                            int64_t size) {
  if (index >= 0 && index < size)
    return index;
  switch (mode) {
  case lw::PadMode::Constant:
    return std::nullopt;
  case lw::PadMode::Edge:
    return std::clamp<int64_t>(index, 0, size - 1);
  case lw::PadMode::Wrap:
    return llvm::mod(index, size);
  case lw::PadMode::Symmetric:
    index = llvm::mod(index, 2 * size);
    return std::min(index, 2 * size - 1 - index);
  case lw::PadMode::Reflect:
    index = size == 1 ? 0 : llvm::mod(index, 2 * size - 2);
    return std::min(index, 2 * size - 2 - index);
  }
  llvm_unreachable("every mode is handled");
}

static void evaluate(lw::PadOp op, Operands inputs, Tensor &out) {
  const Tensor &x = *inputs[0];
  Tensor filler({}, out.element);
  if (op.getValue())
    filler.copy(0, *inputs[1], 0);
  else
    filler.setRealZero(0);

  ArrayRef<int64_t> pads = op.getPads();
  lw::PadMode mode = op.getMode();
  forEachIndex(out.shape, [&](int64_t position, Index index) {
    for (unsigned axis = 0; axis < x.rank(); ++axis) {
      int64_t cropBegin = std::max<int64_t>(-pads[axis], 0);
      int64_t cropEnd = std::max<int64_t>(-pads[x.rank() + axis], 0);
      std::optional<int64_t> source =
          findPadSource(mode, index[axis] - pads[axis] - cropBegin,
                        x.shape[axis] - cropBegin - cropEnd);
      if (!source)
        return out.copy(position, filler, 0);
      index[axis] = cropBegin + *source;
    }
    out.copy(position, x, x.positionOf(index));
  });
}

static int64_t confineIndex(int64_t index, int64_t size) {
  return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size - 1);
}

static void evaluate(lw::GatherOp op, Operands inputs, Tensor &out) {
  const Tensor &x = *inputs[0], &indices = *inputs[1];
  unsigned axis = op.getPositiveAxis(), batchRank = op.getBatchDims();
  unsigned pickedRank = indices.rank() - batchRank;
  pick(x, out, [&](ArrayRef<int64_t> index) {
    Index where(index.take_front(batchRank)), source(index.take_front(axis));
    llvm::append_range(where, index.slice(axis, pickedRank));
    source.push_back(
        confineIndex(indices.stored(indices.positionOf(where)), x.shape[axis]));
    llvm::append_range(source, index.drop_front(axis + pickedRank));
    return source;
  });
}

static void evaluate(lw::GatherNdOp op, Operands inputs, Tensor &out) {
  const Tensor &x = *inputs[0], &indices = *inputs[1];
  unsigned batchRank = op.getBatchDims(), outerRank = indices.rank() - 1;
  pick(x, out, [&](ArrayRef<int64_t> index) {
    Index where(index.take_front(outerRank));
    Index source(index.take_front(batchRank));
    for (where.push_back(0); where.back() < indices.shape.back();
         ++where.back())
      source.push_back(confineIndex(indices.stored(indices.positionOf(where)),
                                    x.shape[source.size()]));
    llvm::append_range(source, index.drop_front(outerRank));
    return source;
  });
}

namespace {
/// Two neighbours along an axis, and the weight of the second.
template <typename Weight>
struct Neighbours {
  int64_t low, high;
  Weight weight;
};

/// Maps a resize's result coordinates to its input's, along one axis.
class ResizeAxis {
public:
  ResizeAxis(lw::ResizeOp op, int64_t from, int64_t to)
      : alignCorners(op.getAlignCorners()), halfPixel(op.getHalfPixel()),
        last(from - 1), numerator(from - (alignCorners && to > 1)),
        denominator(to - (alignCorners && to > 1)),
        ratio(float(numerator) / float(denominator)) {}

  int64_t nearest(int64_t index) const {
    float source = (float(index) + (halfPixel ? 0.5F : 0)) * ratio;
    return confine(alignCorners ? std::lround(source) : int64_t(source));
  }

  Neighbours<float> inFloat(int64_t index) const {
    float source = halfPixel ? std::fma(float(index) + 0.5F, ratio, -0.5F)
                             : float(index) * ratio;
    int64_t low = confine(int64_t(std::floor(source)));
    return {low, confine(int64_t(std::ceil(source))), source - float(low)};
  }

  /// The weight has 10 fraction bits.
  Neighbours<int64_t> inFixedPoint(int64_t index) const {
    int64_t step = (1024 * numerator + denominator / 2) / denominator;
    int64_t source = index * step + (halfPixel ? step / 2 - 512 : 0);
    int64_t low = confine(source >> 10);
    return {low, confine((source + 1023) >> 10), source - 1024 * low};
  }

private:
  int64_t confine(int64_t index) const {
    return std::clamp<int64_t>(index, 0, last);
  }

  bool alignCorners, halfPixel;
  int64_t last, numerator, denominator;
  float ratio;
};
} // namespace

static float interpolate(Neighbours<float> row, Neighbours<float> column,
                         auto at) {
  float u = row.weight, v = column.weight;
  float sum = at(row.high, column.low) * u * (1 - v);
  sum = std::fma(at(row.low, column.low) * (1 - u), 1 - v, sum);
  sum = std::fma(at(row.low, column.high) * (1 - u), v, sum);
  return std::fma(at(row.high, column.high) * u, v, sum);
}

static int64_t interpolate(Neighbours<int64_t> row, Neighbours<int64_t> column,
                           auto at) {
  auto alongRow = [&](int64_t index) {
    return at(index, column.low) * (1024 - column.weight) +
           at(index, column.high) * column.weight;
  };
  return roundingShift(alongRow(row.low) * (1024 - row.weight) +
                           alongRow(row.high) * row.weight,
                       20);
}

static void evaluate(lw::ResizeOp op, Operands inputs, Tensor &out) {
  const Tensor &x = *inputs[0];
  ResizeAxis rows(op, x.shape[1], out.shape[1]);
  ResizeAxis columns(op, x.shape[2], out.shape[2]);
  if (op.getKind() == lw::ResizeKind::Nearest)
    return pick(x, out, [&](const Index &index) {
      return Index{index[0], rows.nearest(index[1]), columns.nearest(index[2]),
                   index[3]};
    });

  forEachIndex(out.shape, [&](int64_t position, const Index &index) {
    auto positionAt = [&](int64_t row, int64_t column) {
      return x.positionOf({index[0], row, column, index[3]});
    };
    auto storedAt = [&](int64_t row, int64_t column) {
      return x.stored(positionAt(row, column));
    };
    auto floatAt = [&](int64_t row, int64_t column) {
      return x.isFloat() ? x.real(positionAt(row, column))
                         : float(storedAt(row, column));
    };
    if (!x.isFloat() && !x.element.isUnsigned)
      return out.setWrapped(
          position, interpolate(rows.inFixedPoint(index[1]),
                                columns.inFixedPoint(index[2]), storedAt));
    float value =
        interpolate(rows.inFloat(index[1]), columns.inFloat(index[2]), floatAt);
    if (x.isFloat())
      out.setReal(position, value);
    else
      out.setWrapped(position, toInteger(value + 0.5F));
  });
}

bool evaluateShapeOp(Operation *op, Operands operands, Results results) {
  return dispatch<lw::StackOp, lw::ConcatOp, lw::ReshapeOp, lw::BroadcastOp,
                  lw::TransposeOp, lw::SliceOp, lw::PadOp, lw::GatherOp,
                  lw::GatherNdOp, lw::ResizeOp>(
      op, [&](auto op) { evaluate(op, operands, results[0]); });
}

} // namespace lanewise::reference
