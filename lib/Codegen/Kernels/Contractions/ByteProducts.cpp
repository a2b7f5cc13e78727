//===- ByteProducts.cpp - Sums of products of bytes -----------------------===//
//
//   lwk.reduce add over [64] { (ext(x[m, k]) - 3) * ext(w[n, k]) }
//
// becomes, for a tile that sums four products in a lane:
//
//   lwk.reduce add over [16] { lwk.dot4 0, words[j, n], lwk.word x[m, 4j...] }
//     + table[n]
//
// Zero points leave the inner loop. Let `x = a + p` and `w = b + q`, where `a`
// and `b` are the bytes that the instruction multiplies. The constants `p` and
// `q` are called the excess. Then sum(x * w) is sum(a * b) + p * sum(w) + q *
// sum(a). The second sum depends only on the column, and the third only on the
// row.
//
//===----------------------------------------------------------------------===//

#include "ByteProducts.h"

#include "ByteFactors.h"
#include "ConstantTables.h"
#include "Nibbles.h"
#include "SideNests.h"
#include "lanewise/Dialect/Kernel/ConstantReader.h"
#include "lanewise/Dialect/Kernel/LaneBuilder.h"

using namespace mlir;
using namespace lanewise;

namespace {

/// How the products are grouped into words. `taps` are the products of one step
/// of the new reduction, and `extents` are that reduction's.
struct Words {
  struct Tap {
    /// The point of the old reduction, in terms of the new one.
    SmallVector<AffineExpr> point;
    /// False if the tap only pads a word. Its weight is then zero.
    bool counts = true;
  };

  SmallVector<Tap, 0> taps;
  SmallVector<int64_t> extents;
  /// If not 0, the data's rows must be filled up to this length.
  int64_t paddedDepth = 0;
};

class ByteProducts {
public:
  ByteProducts(Contraction &contraction, const WeightLayout &layout, Byte data,
               Byte weights);

  const Tile *select(const CodegenOptions &options);

private:
  bool folds() const { return layout.when == WeightLayout::When::Compiling; }
  /// A constant weight with its offset, by its place in the original buffer.
  int64_t getWeight(int64_t index) const {
    return weights.interpret(original->read(index));
  }
  int64_t getWeightExcess(const Tile &tile) const;
  std::optional<Words> groupRuns(int64_t depth) const;
  std::optional<Words> groupTaps(int64_t depth) const;
  void addToResult(Value addend);
  void addWeightSums(int64_t times);
  void addDataSums(int64_t times, const Tile &tile);
  Value tabulateWords(const Tile &tile, const Words &words);
  void multiplyWords(const Tile &tile, const Words &words);
  void multiplyHalfWords();

  Contraction &contraction;
  const WeightLayout &layout;
  lwk::NestOp nest;
  lwk::ReduceOp reduce;
  Byte data, weights;
  SmallVector<int64_t> domain;
  std::optional<lwk::ConstantReader> original;
  /// The range of constant weights, including their offset.
  Interval range;
  bool isDepthwise;
  /// Whether the sums of the data's rows would serve enough columns to be worth
  /// a nest. If not, each product gets a second dot product for them.
  bool sharesDataSums;
};

} // namespace

/// More products than this are not written out one by one.
static constexpr int64_t maxUnrolledTaps = 128;
/// A row of at least this many words is worth a copy that pads its last word.
static constexpr int64_t paddedWords = 8;

SmallVector<unsigned> WeightLayout::getDims(unsigned rank,
                                            unsigned numDims) const {
  SmallVector<unsigned> dims(ArrayRef(channels).drop_back());
  llvm::append_range(dims, llvm::seq(rank, numDims));
  dims.push_back(channels.back());
  return dims;
}

ByteProducts::ByteProducts(Contraction &contraction, const WeightLayout &layout,
                           Byte data, Byte weights)
    : contraction(contraction), layout(layout), nest(contraction.getNest()),
      reduce(contraction.reduce), data(data), weights(weights),
      domain(lwk::getDomain(data.load)),
      isDepthwise(!contraction.multipliesRows() &&
                  contraction.data.dims[layout.channels.back()]),
      sharesDataSums(contraction.countColumns() >= columnsForDataSums) {
  if (!folds())
    return;
  original.emplace(weights.load);
  range = weights.findRange();
}

/// The constant `q` that is taken out of the weights, so that the rest fits the
/// tile's bytes.
int64_t ByteProducts::getWeightExcess(const Tile &tile) const {
  if (!folds())
    return weights.getExcess(tile.takesUnsignedWeights());
  int64_t lowest = tile.takesUnsignedWeights() ? 0 : INT8_MIN;
  return std::clamp<int64_t>(0, range.high - lowest - UINT8_MAX,
                             range.low - lowest);
}

/// Words of bytes that follow each other along the last dimension.
std::optional<Words> ByteProducts::groupRuns(int64_t depth) const {
  unsigned last = domain.size() - 1;
  if (isDepthwise || !contraction.data.movesBy(last, 1) ||
      llvm::any_of(getGuard(data.load), [&](AffineExpr inequality) {
        return inequality.isFunctionOfDim(last);
      }))
    return std::nullopt;
  Words words{.extents = llvm::to_vector(ArrayRef(domain).drop_front(
                  contraction.getNest().getRank()))};
  words.extents.back() = llvm::divideCeilSigned(domain[last], depth);
  if (domain[last] % depth) {
    if (words.extents.back() < paddedWords || !readsWholeRows(data.load) ||
        layout.when == WeightLayout::When::Never)
      return std::nullopt;
    // A guard's fill covers the padding too, so the other factor must be zero
    // there.
    if (!getGuard(data.load).empty() && !getGuard(weights.load).empty())
      return std::nullopt;
    words.paddedDepth = words.extents.back() * depth;
  }
  for (int64_t byte = 0; byte < depth; ++byte) {
    words.taps.push_back({getDimExprs(domain.size(), reduce->getContext())});
    AffineExpr &along = words.taps.back().point[last];
    along = along * depth + byte;
  }
  return words;
}

/// Words of the taps of one or two short dimensions, which are unrolled.
std::optional<Words> ByteProducts::groupTaps(int64_t depth) const {
  MLIRContext *context = reduce->getContext();
  unsigned rank = contraction.getNest().getRank(), last = domain.size() - 1;
  bool guarded = llvm::any_of(getGuard(data.load), [&](AffineExpr inequality) {
    return inequality.isFunctionOfDim(last);
  });
  // With lanes across channels, a word holds a column of the window, which the
  // neighbouring windows share. Otherwise it holds bytes that lie together.
  SmallVector<unsigned> unrolled{isDepthwise ? rank : last};
  if (!isDepthwise && last > rank && !guarded && domain[last] < 2 * depth)
    unrolled.insert(unrolled.begin(), last - 1);
  Words words;
  SmallVector<AffineExpr> point = getDimExprs(rank, context);
  int64_t count = 1;
  for (unsigned dim = rank; dim <= last; ++dim) {
    point.push_back(getAffineDimExpr(rank + words.extents.size(), context));
    if (llvm::is_contained(unrolled, dim))
      count *= domain[dim];
    else
      words.extents.push_back(domain[dim]);
  }
  if (count > maxUnrolledTaps || count < depth - 1)
    return std::nullopt;
  if (words.extents.empty())
    words.extents.push_back(1);
  SmallVectorImpl<Words::Tap> &taps = words.taps;
  forEachPoint(Position(domain.size()), unrolled, domain,
               [&](const Position &at) {
                 for (unsigned dim : unrolled)
                   point[dim] = getAffineConstantExpr(at[dim], context);
                 taps.push_back({point});
               });
  // The last word starts early and repeats some bytes, so it is still one load.
  for (int64_t rest = count % depth; taps.size() % depth; ++rest) {
    Words::Tap *word = taps.end() - rest;
    if (count > depth)
      taps.insert(word, {taps[count - rest - 1].point, false});
    else
      taps.push_back({taps.back().point, false});
  }
  return words;
}

/// Adds `addend`, which must stand before the reduction, to each result.
void ByteProducts::addToResult(Value addend) {
  LaneBuilder b(reduce);
  Value result = reduce.getResult(0);
  // Join an existing bias, since the accumulators can start from only one
  // value.
  if (auto [total, known] = matchAddend(result); total) {
    b.setInsertionPoint(total.getDefiningOp());
    total.getDefiningOp()->setOperands({result, b.add(known, addend)});
    return;
  }
  b.setInsertionPointAfter(reduce);
  auto sum = arith::AddIOp::create(b, result, addend);
  result.replaceAllUsesExcept(sum, sum);
}

/// Adds `times` the sum of each channel's weights. If the weights and the bias
/// are constant, this is folded into the bias.
void ByteProducts::addWeightSums(int64_t times) {
  if (times == 0)
    return;
  LaneBuilder b(reduce);
  if (!folds())
    return addToResult(
        b.mul(sumAhead(reduce, contraction.weights.values.front()), times));

  Value result = reduce.getResult(0);
  auto [sum, addend] = matchAddend(result);
  auto bias = sum ? addend.getDefiningOp<lwk::LoadOp>() : nullptr;
  std::optional<lwk::ConstantReader> biases;
  if (bias)
    if (Factor own(reduce, bias.getResult());
        own.isConstant() && !own.dims.test(contraction.weights.dims))
      biases.emplace(bias);

  auto taps =
      llvm::to_vector(llvm::seq<unsigned>(nest.getRank(), domain.size()));
  LinearForm source = Access(weights.load).getOffset();
  Value table = createTable(
      nest, result.getType(), layout.channels, domain,
      [&](const Position &channel) {
        int64_t total = 0;
        forEachPoint(channel, taps, domain, [&](const Position &point) {
          total += getWeight(source.at(point));
        });
        return total * times +
               (biases ? biases->read(Access(bias).getOffset().at(channel))
                       : 0);
      });
  Value start =
      lwk::LoadOp::create(b, table,
                          AffineMap::getMultiDimMapWithTargets(
                              nest.getRank(), layout.channels, b.getContext()));
  if (biases)
    sum.getDefiningOp()->setOperands({result, start});
  else
    addToResult(start);
}

/// Adds a multiple of each row's sum of bytes, as the tile reads them.
void ByteProducts::addDataSums(int64_t times, const Tile &tile) {
  LaneBuilder inside(&reduce.getBody()->back());
  Value sums = sumAhead(reduce, inside.resize(data.load, 32, data.isUnsigned));
  LaneBuilder b(reduce);
  int64_t flip = data.offset - data.getExcess(tile.takesUnsignedData());
  addToResult(
      b.mul(b.add(sums, flip * llvm::product_of(reduce.getExtents())), times));
}

/// A word with `getByte` of each tap that counts.
static int64_t packBytes(ArrayRef<Words::Tap> taps,
                         function_ref<int64_t(size_t)> getByte) {
  uint64_t bits = 0;
  for (auto [index, tap] : llvm::enumerate(taps))
    if (tap.counts)
      bits |= uint64_t(getByte(index) & 0xFF) << 8 * index;
  return int64_t(bits);
}

/// Packs constant weights into a table of words. It has one more dimension than
/// the new reduction, for the words of one step.
Value ByteProducts::tabulateWords(const Tile &tile, const Words &words) {
  SmallVector<int64_t> steps(nest.getStaticExtents());
  llvm::append_range(steps, words.extents);
  AffineExpr source =
      Access(weights.load).getOffset().toExpr(nest.getContext());
  auto sources = llvm::map_to_vector(words.taps, [&](const Words::Tap &tap) {
    return LinearForm(source.replaceDims(tap.point), steps.size());
  });
  steps.push_back(std::ssize(words.taps) / tile.depth);
  int64_t excess = getWeightExcess(tile);
  return createTable(
      nest, IntegerType::get(nest.getContext(), 8 * tile.depth),
      layout.getDims(nest.getRank(), steps.size()), steps,
      [&](const Position &point) {
        int64_t first = point.back() * tile.depth,
                step = point[point.size() - 2];
        return packBytes(
            ArrayRef(words.taps).slice(first, tile.depth), [&](size_t byte) {
              bool isPadding =
                  words.paddedDepth &&
                  step * tile.depth + int64_t(byte) >= domain.back();
              return isPadding
                         ? 0
                         : getWeight(sources[first + byte].at(point)) - excess;
            });
      });
}

void ByteProducts::multiplyWords(const Tile &tile, const Words &words) {
  int64_t excess = getWeightExcess(tile);
  addWeightSums(data.getExcess(tile.takesUnsignedData()));
  // A second dot product would also sum the fill that lies in the padding.
  bool fillsPadding = words.paddedDepth && data.load.getGuardAttr();
  if (excess && (sharesDataSums || fillsPadding))
    addDataSums(std::exchange(excess, 0), tile);
  Value table = folds() ? tabulateWords(tile, words) : nullptr;

  LaneBuilder b(&reduce.getBody()->back());
  bool flipsData = data.isUnsigned != tile.takesUnsignedData();
  bool flipsWeights = weights.isUnsigned != tile.takesUnsignedWeights();
  if (words.paddedDepth) {
    padRows(data.load, words.paddedDepth, flipsData ? INT8_MIN : 0);
    SmallVector<AffineExpr> guard(getGuard(weights.load));
    guard.push_back(domain.back() - 1 - b.getAffineDimExpr(domain.size() - 1));
    if (!weights.load.getGuardAttr())
      weights.load.setFillAttr(b.getI8IntegerAttr(flipsWeights ? INT8_MIN : 0));
    weights.load.setGuardAttr(makeGuard(guard, domain.size()));
  }

  unsigned numDims = nest.getRank() + words.extents.size();
  Type type = b.getIntegerType(8 * tile.depth);
  auto old = llvm::to_vector(
      llvm::make_pointer_range(reduce.getBody()->without_terminator()));
  Value term = b.get(b.getI32Type(), 0);
  auto addDot = [&](Value lhs, Value rhs) {
    term = tile.depth == 4
               ? Value(lwk::Dot4Op::create(b, term, lhs, rhs, tile.signs))
               : lwk::Dot8Op::create(b, term, lhs, rhs, tile.signs);
  };
  Value row;
  for (int64_t word = 0; word * tile.depth < std::ssize(words.taps); ++word) {
    auto taps = ArrayRef(words.taps).slice(word * tile.depth, tile.depth);
    auto repeat = [&](int64_t byte) {
      return packBytes(taps, [&](size_t) { return byte; });
    };
    auto loadWord = [&](lwk::LoadOp load) -> Value {
      return lwk::WordOp::create(
          b, type, llvm::map_to_vector(taps, [&](const Words::Tap &tap) {
            Operation *copy = b.clone(*load);
            substituteDims(copy, tap.point, numDims);
            return Value(copy->getResult(0));
          }));
    };
    Value bytes = b.bitXor(loadWord(data.load),
                           flipsData ? int64_t(0x8080808080808080) : 0);
    if (table) {
      SmallVector<unsigned> dims = layout.getDims(nest.getRank(), numDims);
      row = lwk::LoadOp::create(
          b, table,
          AffineMap::getMultiDimMapWithTargets(numDims, dims, b.getContext())
              .insertResult(b.getAffineConstantExpr(word), dims.size() - 1));
    } else {
      row = b.bitAnd(
          b.bitXor(loadWord(weights.load), repeat(flipsWeights ? 0x80 : 0)),
          repeat(0xFF));
    }
    addDot(row, bytes);
    if (excess)
      addDot(b.get(type, repeat(excess)), bytes);
  }
  reduce.getBody()->getTerminator()->setOperands(term);
  for (Operation *op : llvm::reverse(old))
    if (op->use_empty())
      op->erase();
  reduce.setExtents(words.extents);

  // Unpacked nibbles are 16 times too large, so the sum must be short enough
  // not to overflow.
  constexpr int64_t deepestForNibbles = 1 << 16;
  if (table && !excess && !tile.takesUnsignedWeights() &&
      llvm::product_of(words.extents) * std::ssize(words.taps) <
          deepestForNibbles &&
      pairNibblesAlongDepth(row.getDefiningOp<lwk::LoadOp>())) {
    b.setInsertionPointAfter(reduce);
    Value sixteenth = b.shr(reduce.getResult(0), 4);
    reduce.getResult(0).replaceAllUsesExcept(sixteenth,
                                             sixteenth.getDefiningOp());
  }
}

/// Without dot products, the widest multiply-accumulate takes 16-bit operands.
void ByteProducts::multiplyHalfWords() {
  // With no offset, the two extensions would fold into one. LLVM would then
  // multiply bytes and add separately, at half the speed. So add 1 to the data,
  // and subtract the sums of the weights to make up for it.
  int64_t offset = data.offset || weights.offset ? data.offset : 1;
  addWeightSums(data.offset - offset);
  LaneBuilder b(&reduce.getBody()->back());
  auto widen = [&](Byte byte, int64_t addend) {
    return b.resize(b.add(b.resize(byte.load, 16, byte.isUnsigned), addend),
                    32);
  };
  Value lhs = widen(data, offset), rhs = widen(weights, weights.offset);
  reduce.getBody()->getTerminator()->setOperands(b.mul(lhs, rhs));
}

const Tile *ByteProducts::select(const CodegenOptions &options) {
  // An instruction for two rows leaves their sums interleaved. Separating them
  // pays only from this many steps on.
  constexpr int64_t leastStepsForPairs = 2;
  SmallVector<const Tile *> tiles =
      findTiles(Tile::Operands::Bytes, contraction.countRows(), options);
  const Tile *best = tiles.pop_back_val();
  std::optional<Words> bestWords;
  std::tuple<int64_t, bool, bool> bestMerit;
  for (const Tile *tile : tiles) {
    int64_t excess = getWeightExcess(*tile);
    if (excess && !sharesDataSums &&
        (tile->takesUnsignedWeights() || !llvm::isInt<8>(excess)))
      continue;
    std::optional<Words> words = groupRuns(tile->depth);
    if (tile->fewestRows > 1) {
      if (!words || llvm::product_of(words->extents) < leastStepsForPairs ||
          layout.when == WeightLayout::When::Never)
        continue;
    } else if (!words) {
      words = groupTaps(tile->depth);
    }
    std::tuple merit(tile->depth, excess == 0,
                     data.isUnsigned == tile->takesUnsignedData());
    if (words && merit > bestMerit)
      std::tie(best, bestWords, bestMerit) =
          std::tuple(tile, std::move(words), merit);
  }
  if (bestWords)
    multiplyWords(*best, *bestWords);
  else
    multiplyHalfWords();
  return best;
}

const Tile *lanewise::selectByteProducts(Contraction &contraction,
                                         const WeightLayout &layout,
                                         const CodegenOptions &options) {
  lwk::ReduceOp reduce = contraction.reduce;
  std::optional<ByteFactors> bytes = ByteFactors::match(contraction);
  if (!bytes || reduce.isOpen())
    return nullptr;
  // The caller may have made the constant factor the data.
  bool hadConstantData = contraction.data.isConstant() &&
                         layout.when == WeightLayout::When::Running;
  // This erases loads that `contraction` still lists.
  const Tile *tile =
      ByteProducts(contraction, layout, bytes->data, bytes->weights)
          .select(options);
  contraction = *Contraction::match(reduce);
  if (hadConstantData && tile->depth == 1 && contraction.weights.isConstant())
    std::swap(contraction.data, contraction.weights);
  return tile;
}
