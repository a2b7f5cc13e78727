//===- PackContractions.cpp - Laying weights out for the multiplier -------===//

#include "lanewise/Codegen/Kernels/Access.h"
#include "lanewise/Codegen/Options.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/Dialect/Kernel/ConstantReader.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace lanewise {
#define GEN_PASS_DEF_PACKCONTRACTIONSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

namespace {

using Point = SmallVector<int64_t>;

/// An operand of a product: a loaded value, extended, plus a constant.
struct Factor {
  lwk::LoadOp load;
  bool isUnsigned = false;
  int64_t offset = 0;
};

/// One product of the old reduction, at a point of the new one. A product that
/// only fills up a word does not count.
struct Tap {
  SmallVector<AffineExpr> point;
  bool counts = true;
};

class Packer {
public:
  Packer(lwk::ReduceOp reduce, Factor data, Factor weights);

  void run();

private:
  bool groupIntoWords(SmallVectorImpl<Tap> &taps,
                      SmallVectorImpl<int64_t> &extents);
  bool packWords();
  void packElements();
  void multiplyHalfWords();
  void addToResult(int64_t timesWeightSum);
  /// A weight with its offset, by its place in the original buffer.
  int64_t getWeight(int64_t index) const {
    int64_t stored = original.read(index);
    return (weights.isUnsigned ? stored & 0xFF : stored) + weights.offset;
  }
  /// Outer channels, then `inner`, then the channels that share a register.
  SmallVector<unsigned> getLayout(ArrayRef<unsigned> inner) const;

  lwk::NestOp nest;
  lwk::ReduceOp reduce;
  Factor data, weights;
  lwk::ConstantReader original;
  /// The dimensions of the nest that the weights depend on, the fastest last.
  SmallVector<unsigned> channels;
};

} // namespace

static constexpr int64_t panelChannels = 16, wordBytes = 4;
/// More products than this are not written out one by one.
static constexpr int64_t maxUnrolledTaps = 128;

static bool loadsConstant(lwk::LoadOp load) {
  return load && Access(load).getRoot().getDefiningOp<lwk::DataOp>() &&
         !load.getGuardAttr() && load.getIndices().empty();
}

static Factor matchFactor(Value value) {
  Factor factor;
  APInt constant;
  if (Operation *op = value.getDefiningOp();
      isa_and_nonnull<arith::AddIOp, arith::SubIOp>(op) &&
      matchPattern(op->getOperand(1), m_ConstantInt(&constant))) {
    factor.offset = (isa<arith::AddIOp>(op) ? 1 : -1) * constant.getSExtValue();
    value = op->getOperand(0);
  }
  if (Operation *op = value.getDefiningOp();
      isa_and_nonnull<arith::ExtSIOp, arith::ExtUIOp, arith::ExtFOp>(op)) {
    factor.isUnsigned = isa<arith::ExtUIOp>(op);
    value = op->getOperand(0);
  }
  factor.load = value.getDefiningOp<lwk::LoadOp>();
  return factor;
}

/// Visits the points whose coordinates along `dims` vary, the last fastest.
static void forEachPoint(Point point, ArrayRef<unsigned> dims,
                         ArrayRef<int64_t> domain,
                         function_ref<void(const Point &)> visit) {
  for (size_t carry = 1; carry > 0;) {
    visit(point);
    for (carry = dims.size(); carry > 0; --carry) {
      unsigned dim = dims[carry - 1];
      if (++point[dim] < domain[dim])
        break;
      point[dim] = 0;
    }
  }
}

/// A new constant, with one dimension for each of `dims` of the domain.
static Value createTable(lwk::NestOp nest, Type type, ArrayRef<unsigned> dims,
                         ArrayRef<int64_t> domain,
                         function_ref<int64_t(const Point &)> getBits) {
  int64_t width = getByteWidth(type);
  std::vector<char> bytes;
  forEachPoint(Point(domain.size()), dims, domain, [&](const Point &point) {
    int64_t bits = getBits(point);
    bytes.resize(bytes.size() + width);
    std::memcpy(&bytes[bytes.size() - width], &bits, width);
  });
  auto shape = llvm::map_to_vector(dims, [&](unsigned d) { return domain[d]; });
  OpBuilder builder(nest);
  return lwk::DataOp::create(
      builder, nest.getLoc(),
      cast<ElementsAttr>(DenseElementsAttr::getFromRawBuffer(
          RankedTensorType::get(shape, type), bytes)));
}

Packer::Packer(lwk::ReduceOp reduce, Factor data, Factor weights)
    : nest(cast<lwk::NestOp>(reduce->getParentOp())), reduce(reduce),
      data(data), weights(weights), original(weights.load) {}

SmallVector<unsigned> Packer::getLayout(ArrayRef<unsigned> inner) const {
  SmallVector<unsigned> layout(ArrayRef(channels).drop_back());
  llvm::append_range(layout, inner);
  layout.push_back(channels.back());
  return layout;
}

void Packer::packElements() {
  SmallVector<int64_t> domain = lwk::getDomain(weights.load);
  SmallVector<unsigned> layout = getLayout(
      llvm::to_vector(llvm::seq<unsigned>(nest.getRank(), domain.size())));
  LinearForm source = Access(weights.load).getOffset();
  Value table = createTable(
      nest, weights.load.getType(), layout, domain,
      [&](const Point &point) { return original.read(source.at(point)); });
  Access(weights.load)
      .redirect(table, AffineMap::getMultiDimMapWithTargets(
                           domain.size(), layout, nest.getContext()));
}

/// Adds a multiple of each channel's sum of weights, by way of the bias if that
/// is constant too.
void Packer::addToResult(int64_t timesWeightSum) {
  if (timesWeightSum == 0)
    return;
  Value result = reduce.getResult(0);
  auto sum = result.hasOneUse() ? dyn_cast<arith::AddIOp>(*result.user_begin())
                                : nullptr;
  auto bias =
      sum ? sum->getOperand(sum.getLhs() == result).getDefiningOp<lwk::LoadOp>()
          : nullptr;
  std::optional<lwk::ConstantReader> biases;
  if (loadsConstant(bias) &&
      llvm::all_of(llvm::seq(nest.getRank()), [&](unsigned dim) {
        return llvm::is_contained(channels, dim) ||
               !bias.getMap().isFunctionOfDim(dim);
      }))
    biases.emplace(bias);

  SmallVector<int64_t> domain = lwk::getDomain(weights.load);
  auto taps =
      llvm::to_vector(llvm::seq<unsigned>(nest.getRank(), domain.size()));
  LinearForm source = Access(weights.load).getOffset();
  Value table = createTable(
      nest, result.getType(), channels, domain, [&](const Point &channel) {
        int64_t total = 0;
        forEachPoint(channel, taps, domain, [&](const Point &point) {
          total += getWeight(source.at(point));
        });
        return total * timesWeightSum +
               (biases ? biases->read(Access(bias).getOffset().at(channel))
                       : 0);
      });

  OpBuilder builder(reduce);
  Value start =
      lwk::LoadOp::create(builder, reduce.getLoc(), table,
                          AffineMap::getMultiDimMapWithTargets(
                              nest.getRank(), channels, nest.getContext()));
  if (biases)
    return sum->setOperands({result, start});
  builder.setInsertionPointAfter(reduce);
  sum = arith::AddIOp::create(builder, reduce.getLoc(), result, start);
  result.replaceAllUsesExcept(sum, sum);
}

/// Chooses the four products of each word, and the reduction that is left.
bool Packer::groupIntoWords(SmallVectorImpl<Tap> &taps,
                            SmallVectorImpl<int64_t> &extents) {
  MLIRContext *context = nest.getContext();
  SmallVector<int64_t> domain = lwk::getDomain(data.load);
  unsigned rank = nest.getRank(), last = domain.size() - 1;
  LinearForm offset = Access(data.load).getOffset();
  bool depthwise = offset.dims[channels.back()] != 0;
  bool guarded = llvm::any_of(getGuard(data.load), [&](AffineExpr inequality) {
    return inequality.isFunctionOfDim(last);
  });
  if (!depthwise && !guarded && offset.dims[last] == 1 &&
      domain[last] % wordBytes == 0) {
    extents.assign(domain.begin() + rank, domain.end());
    extents.back() /= wordBytes;
    for (int64_t byte = 0; byte < wordBytes; ++byte) {
      taps.push_back({getDimExprs(domain.size(), context)});
      taps.back().point[last] = taps.back().point[last] * wordBytes + byte;
    }
    return true;
  }

  // With lanes across channels, a word holds a column of the window, which the
  // neighbouring windows share. Otherwise it holds bytes that lie together.
  SmallVector<unsigned> unrolled{depthwise ? rank : last};
  if (!depthwise && last > rank && !guarded && domain[last] < 2 * wordBytes)
    unrolled.insert(unrolled.begin(), last - 1);
  SmallVector<AffineExpr> point = getDimExprs(rank, context);
  int64_t count = 1;
  for (unsigned dim = rank; dim <= last; ++dim) {
    point.push_back(getAffineDimExpr(rank + extents.size(), context));
    if (llvm::is_contained(unrolled, dim))
      count *= domain[dim];
    else
      extents.push_back(domain[dim]);
  }
  if (count > maxUnrolledTaps || count < wordBytes - 1)
    return false;
  if (extents.empty())
    extents.push_back(1);
  forEachPoint(Point(domain.size()), unrolled, domain, [&](const Point &at) {
    for (unsigned dim : unrolled)
      point[dim] = getAffineConstantExpr(at[dim], context);
    taps.push_back({point});
  });
  // The last word is filled up with the bytes before it, which keeps it whole.
  for (int64_t rest = count % wordBytes; taps.size() % wordBytes; ++rest) {
    Tap *word = taps.end() - rest;
    if (count > wordBytes)
      taps.insert(word, {taps[count - rest - 1].point, false});
    else
      taps.push_back({taps.back().point, false});
  }
  return true;
}

bool Packer::packWords() {
  SmallVector<Tap> taps;
  SmallVector<int64_t> extents;
  // Weights that need nine bits are a signed byte plus this, in a second dot.
  int64_t excess = weights.offset + (weights.isUnsigned ? 128 : 0);
  if (!llvm::isInt<8>(excess) || !groupIntoWords(taps, extents))
    return false;
  addToResult(data.offset + (data.isUnsigned ? 128 : 0));

  unsigned rank = nest.getRank(), numDims = rank + extents.size();
  SmallVector<int64_t> domain(nest.getStaticExtents());
  llvm::append_range(domain, extents);
  domain.push_back(int64_t(taps.size()) / wordBytes);
  AffineExpr source =
      Access(weights.load).getOffset().toExpr(nest.getContext());
  auto sources = llvm::map_to_vector(taps, [&](const Tap &tap) {
    return LinearForm(source.replaceDims(tap.point), numDims);
  });
  auto packBytes = [&](int64_t word, function_ref<int64_t(size_t)> getByte) {
    uint32_t bits = 0;
    for (int64_t byte = 0; byte < wordBytes; ++byte)
      if (size_t tap = word * wordBytes + byte; taps[tap].counts)
        bits |= uint32_t(getByte(tap) & 0xFF) << 8 * byte;
    return bits;
  };
  auto builder = OpBuilder::atBlockTerminator(reduce.getBody());
  SmallVector<unsigned> layout =
      getLayout(llvm::to_vector(llvm::seq<unsigned>(rank, domain.size())));
  Value table = createTable(
      nest, builder.getI32Type(), layout, domain, [&](const Point &point) {
        return packBytes(point.back(), [&](size_t tap) {
          return getWeight(sources[tap].at(point)) - excess;
        });
      });

  Location loc = reduce.getLoc();
  auto constant = [&](uint32_t bits) -> Value {
    return arith::ConstantOp::create(builder, loc,
                                     builder.getI32IntegerAttr(int32_t(bits)));
  };
  auto old = llvm::to_vector(
      llvm::make_pointer_range(reduce.getBody()->without_terminator()));
  Value term = constant(0);
  for (int64_t word = 0; word < domain.back(); ++word) {
    SmallVector<Value> bytes;
    for (const Tap &tap : ArrayRef(taps).slice(word * wordBytes, wordBytes)) {
      Operation *load = builder.clone(*data.load);
      substituteDims(load, tap.point, numDims);
      bytes.push_back(load->getResult(0));
    }
    Value packed =
        lwk::WordOp::create(builder, loc, builder.getI32Type(), bytes);
    if (data.isUnsigned)
      packed =
          arith::XOrIOp::create(builder, loc, packed, constant(0x80808080));
    auto indices = llvm::map_to_vector(layout, [&](unsigned dim) {
      return dim == numDims ? builder.getAffineConstantExpr(word)
                            : builder.getAffineDimExpr(dim);
    });
    Value row = lwk::LoadOp::create(
        builder, loc, table,
        AffineMap::get(numDims, 0, indices, nest.getContext()));
    term = lwk::Dot4Op::create(builder, loc, term, row, packed);
    if (excess)
      term = lwk::Dot4Op::create(
          builder, loc, term,
          constant(packBytes(word, [&](size_t) { return excess; })), packed);
  }
  reduce.getBody()->getTerminator()->setOperands(term);
  for (Operation *op : llvm::reverse(old))
    op->erase();
  reduce.setExtents(extents);
  return true;
}

/// Without dot products, the widest multiply-accumulate takes 16-bit operands.
void Packer::multiplyHalfWords() {
  // With no offset the two extensions would fold into one. LLVM then multiplies
  // bytes and adds apart, at half as many products an instruction.
  int64_t offset = data.offset ? data.offset : 1;
  addToResult(data.offset - offset);
  auto builder = OpBuilder::atBlockTerminator(reduce.getBody());
  Location loc = reduce.getLoc();
  auto widen = [&](const Factor &factor, int64_t addend) -> Value {
    Type half = builder.getI16Type();
    Value loaded = factor.load->getResult(0);
    Value value =
        factor.isUnsigned
            ? Value(arith::ExtUIOp::create(builder, loc, half, loaded))
            : arith::ExtSIOp::create(builder, loc, half, loaded);
    value = arith::AddIOp::create(
        builder, loc, value,
        arith::ConstantOp::create(builder, loc,
                                  builder.getIntegerAttr(half, addend)));
    return arith::ExtSIOp::create(builder, loc, builder.getI32Type(), value);
  };
  Value lhs = widen(weights, weights.offset), rhs = widen(data, offset);
  reduce.getBody()->getTerminator()->setOperands(
      Value(arith::MulIOp::create(builder, loc, lhs, rhs)));
}

void Packer::run() {
  LinearForm stored = getAccesses(nest).back().getOffset();
  for (unsigned dim = 0; dim < nest.getRank(); ++dim)
    if (weights.load.getMap().isFunctionOfDim(dim))
      channels.push_back(dim);
  if (channels.empty() || llvm::any_of(channels, [&](unsigned dim) {
        return ShapedType::isDynamic(nest.getStaticExtents()[dim]);
      }))
    return;
  // A table has an entry for each channel and tap, however many of them
  // coincide.
  int64_t entries = llvm::product_of(reduce.getExtents());
  for (unsigned dim : channels)
    entries *= nest.getStaticExtents()[dim];
  if (entries > Access(weights.load).getType().getNumElements())
    return;
  // The new layout depends on the dimensions that fusion split, and so must not
  // decide the order of a float sum.
  if (isOrderSensitive(reduce))
    reduce->setAttr(orderedAttrName, UnitAttr::get(nest.getContext()));
  std::iter_swap(llvm::min_element(channels,
                                   [&](unsigned a, unsigned b) {
                                     return std::abs(stored.dims[a]) <
                                            std::abs(stored.dims[b]);
                                   }),
                 channels.end() - 1);

  // Panels let a tile read its weights in one run.
  unsigned lanes = channels.back();
  if (int64_t extent = nest.getStaticExtents()[lanes];
      extent > panelChannels && extent % panelChannels == 0 && data.load &&
      !data.load.getMap().isFunctionOfDim(lanes)) {
    splitDim(nest, lanes, panelChannels);
    for (unsigned &dim : channels)
      dim += dim > lanes;
    channels.push_back(lanes + 1);
  }

  auto isByte = [&](Factor factor) {
    return factor.load && factor.load.getType().isInteger(8) &&
           factor.load->getParentOp() == reduce.getOperation() &&
           factor.load.getIndices().empty() && std::abs(factor.offset) < 256;
  };
  Value term = reduce.getBody()->back().getOperand(0);
  if (isByte(data) && isByte(weights) && term.getType().isInteger(32) &&
      term.getDefiningOp<arith::MulIOp>()) {
    if (CodegenOptions::lookup(nest).dotProduct && packWords())
      return;
    multiplyHalfWords();
  }
  packElements();
}

static void pack(lwk::ReduceOp reduce) {
  if (reduce.getCombiner() != lwk::Combiner::Add || reduce.getNumResults() != 1)
    return;
  Operation *product = reduce.getBody()->back().getOperand(0).getDefiningOp();
  if (isa_and_nonnull<arith::ExtSIOp>(product))
    product = product->getOperand(0).getDefiningOp();
  auto real = dyn_cast_or_null<arith::MulFOp>(product);
  // The layout decides the order of a float sum, which fusion must not change.
  if (real ? !arith::bitEnumContainsAll(real.getFastmath(),
                                        arith::FastMathFlags::contract)
           : !isa_and_nonnull<arith::MulIOp>(product))
    return;
  Factor data = matchFactor(product->getOperand(0));
  Factor weights = matchFactor(product->getOperand(1));
  if (!loadsConstant(weights.load))
    std::swap(data, weights);
  if (!loadsConstant(weights.load) ||
      weights.load->getParentOp() != reduce.getOperation())
    return;

  auto nest = cast<lwk::NestOp>(reduce->getParentOp());
  Packer(reduce, data, weights).run();
  simplifyBody(nest);
}

namespace {
struct PackContractionsPass
    : lanewise::impl::PackContractionsPassBase<PackContractionsPass> {
  void runOnOperation() override {
    for (lwk::NestOp nest : getNests(getOperation()))
      if (lwk::ReduceOp reduce = getReduction(nest);
          reduce && isUnconstrained(nest))
        pack(reduce);
  }
};
} // namespace
