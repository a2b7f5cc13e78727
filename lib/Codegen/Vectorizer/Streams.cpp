//===- Streams.cpp - The addresses that a tile touches --------------------===//
//
// Groups a tile's addresses so that many accesses can share one pointer. Each
// address is split into terms that are known only at run time, and a constant:
//
//   x[i], x[i + 1], x[i + 300]  ->  stream `x + i`, elements 0, 1 and 300
//
// Addresses with the same terms and the same guard form a stream. A stream gets
// a pointer, called an anchor, at its lowest element, and accesses use
// immediate offsets from there. An element that is too far from every anchor
// gets a new one. With `x` of f32, the example needs two:
//
//   p = x + i        x[i] is at [p], and x[i + 1] at [p, #4]
//   q = x + i + 300  x[i + 300] is at [q]
//
// If a guard must be tested at run time, the anchor is a select between the
// real address and an array of fill values. So the loads need no branch.
//
//===----------------------------------------------------------------------===//

#include "Streams.h"

#include "Turns.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Machine.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

#include <cmath>

using namespace mlir;
using namespace lanewise;

/// The range of AArch64's immediate offsets: in bytes for `ldur` and for an
/// `ldp` of whole vectors, and in multiples of the access's size for `ldr`.
static constexpr int64_t unscaledReach = 256, pairReach = 1024,
                         scaledReach = 4096;
/// The bytes of an ld4.
static constexpr int64_t widestAccess = 64;
/// Up to this many anchors, a stream keeps its offsets small enough for `ldp`
/// and `stp`. Stepping more pointers would cost more than the pairs save.
static constexpr size_t maxPairedAnchors = 3;

Address Stream::advance(CodeBuilder &code, Address address,
                        int64_t bytes) const {
  return code.advance(address,
                      code.number(bytes / getByteWidth(key.buffer.getType())));
}

Address Stream::buildAnchor(CodeBuilder &code, int64_t offset) const {
  ArrayRef<Term> terms = key.terms;
  Address address{key.buffer, nullptr};
  auto addTerm = [&](Value stride) {
    address = code.advance(
        address, code.make<arith::MulIOp>(terms.front().index, stride));
    terms = terms.drop_front();
  };
  // What the innermost loop adds comes last, so that it steps this pointer.
  unsigned depth = key.condition   ? code.getDepth(key.condition) + 1
                   : terms.empty() ? 0
                                   : code.getDepth(terms.back().index);
  while (!terms.empty() && code.getDepth(terms.front().index) < depth)
    addTerm(terms.front().stride);
  address = advance(code, address, offset);
  if (!key.condition) {
    while (!terms.empty())
      addTerm(terms.front().stride);
    return address;
  }

  // Where the guard fails, point at an array of fill values instead. The
  // remaining strides become 0 there, so that the pointer stays in the array.
  int64_t bytes = fillReach + (fillReach == pairReach ? widestAccess : 0);
  Type fillType = key.fill.getType();
  Address filler = code.constantBuffer(DenseElementsAttr::get(
      RankedTensorType::get(bytes / getByteWidth(fillType), fillType),
      Attribute(key.fill)));
  address = code.select(key.condition, address, filler);
  while (!terms.empty())
    addTerm(code.make<arith::SelectOp>(key.condition, terms.front().stride,
                                       code.number(0)));
  return address;
}

Address Stream::getAddress(CodeBuilder &code, int64_t element, int64_t bytes) {
  int64_t width = getByteWidth(key.type);
  int64_t offset = element * width + key.phase;
  if (anchors.empty()) {
    int64_t first = *used.begin() * width + key.phase;
    int64_t span = (*used.rbegin() - *used.begin() + 1) * width;
    fillReach = std::min<int64_t>(llvm::alignTo(span, widestAccess), pairReach);
    anchors.emplace_back(first, buildAnchor(code, first));
  }
  bool far = !key.condition && anchors.size() >= maxPairedAnchors;
  for (int64_t reach : {pairReach, far ? scaledReach * bytes : 0}) {
    for (auto [start, anchor] : llvm::reverse(anchors)) {
      int64_t distance = offset - start;
      if (key.condition && (distance < 0 || distance >= fillReach))
        continue;
      bool unscaled = distance < unscaledReach && distance >= -unscaledReach;
      if (unscaled ||
          (distance > 0 && distance < reach && distance % bytes == 0))
        return advance(code, anchor, distance);
    }
  }
  return anchors.emplace_back(offset, buildAnchor(code, offset)).second;
}

void Stream::prefetch(CodeBuilder &code) {
  int64_t width = getByteWidth(key.type);
  for (auto next = used.begin(); ahead && next != used.end();
       next = used.lower_bound(*next + cacheLineBytes / width))
    code.prefetch(code.advance(getAddress(code, *next, registerBytes), ahead),
                  isWritten);
}

void StreamTable::emitPrefetches() {
  for (Stream &stream : streams)
    stream.prefetch(code);
}

Stream *StreamTable::findOrAdd(const Stream::Key &key) {
  for (Stream &stream : llvm::reverse(streams))
    if (stream.key == key)
      return &stream;
  return &streams.emplace_back(key);
}

Value StreamTable::getStride(
    const Layout &layout,
    function_ref<int64_t(const LinearForm &)> coefficient) {
  Value sum = code.number(coefficient(layout.offset));
  for (const auto &[row, stride] : layout.rows)
    sum = code.make<arith::AddIOp>(
        code.make<arith::MulIOp>(stride, code.number(coefficient(row))), sum);
  return sum;
}

/// The root of the access's buffer as a memref of one dimension.
Value StreamTable::flatten(Access access, ArrayRef<OpFoldResult> sizes,
                           ArrayRef<Value> strides) {
  Value root = access.getRoot();
  auto type = cast<MemRefType>(root.getType());
  bool dense = getOuterStrides(access.getBuffer()).empty();
  if (dense && type.getRank() == 1)
    return root;
  Builder &builder = code.getBuilder();
  OpFoldResult length;
  if (dense && type.hasStaticShape()) {
    length = builder.getIndexAttr(type.getNumElements());
  } else {
    Value reach = code.number(1);
    for (auto [size, stride] : llvm::zip(sizes, strides)) {
      Value last = code.make<arith::SubIOp>(code.number(size), code.number(1));
      reach = code.make<arith::AddIOp>(code.make<arith::MulIOp>(last, stride),
                                       reach);
    }
    length = getAsOpFoldResult(reach);
  }
  OpFoldResult offset = builder.getIndexAttr(0), step = builder.getIndexAttr(1);
  return code.make<memref::ReinterpretCastOp>(
      MemRefType::get(
          getConstantIntValue(length).value_or(ShapedType::kDynamic),
          type.getElementType()),
      root, offset, ArrayRef(length), ArrayRef(step));
}

const StreamTable::Layout &StreamTable::getLayout(Access access) {
  std::unique_ptr<Layout> &layout = layouts[access.getOperation()];
  if (layout)
    return *layout;
  layout = std::make_unique<Layout>();
  AffineMap map = access.getMap();
  unsigned numDims = map.getNumDims(), numSymbols = map.getNumSymbols();
  llvm::append_range(layout->guard,
                     getGuardForms(access.getOperation(), numDims));
  layout->offset = LinearForm(numDims, numSymbols);
  SmallVector<OpFoldResult> sizes = getBufferSizes(access.getBuffer());
  SmallVector<Value> strides(sizes.size());
  Value stride = code.number(1);
  ValueRange outerStrides = getOuterStrides(access.getBuffer());
  for (size_t dim = sizes.size(); dim-- > 0;) {
    if (dim < outerStrides.size())
      stride = code.number(OpFoldResult(outerStrides[dim]));
    strides[dim] = stride;
    if (std::optional<int64_t> elements = getConstantIntValue(stride))
      layout->offset.add(map.getResult(dim), *elements);
    else
      layout->rows.emplace_back(
          LinearForm(map.getResult(dim), numDims, numSymbols), stride);
    if (dim > outerStrides.size())
      stride = code.make<arith::MulIOp>(stride, code.number(sizes[dim]));
  }

  for (Value index : access.getIndices())
    layout->tables.push_back(PositionTable::of(index));
  layout->key.buffer = flatten(access, sizes, strides);
  for (const Cursor::OpenLoop &loop : cursor.loops)
    if (Value step = getStride(*layout,
                               [&](const LinearForm &form) {
                                 return loop.dim < numDims ? form.dims[loop.dim]
                                                           : 0;
                               });
        !isZeroInteger(step))
      layout->key.terms.push_back({loop.index, step});
  return *layout;
}

void StreamTable::addTerm(Stream::Key &key, Value index, Value stride) {
  if (isZeroInteger(index))
    return;
  auto *deeper = llvm::find_if(key.terms, [&](const Stream::Term &other) {
    return code.getDepth(other.index) > code.getDepth(index);
  });
  key.terms.insert(deeper, {index, stride});
}

int64_t StreamTable::addIndex(Stream::Key &key, Access access, unsigned symbol,
                              const Point &point,
                              IndexEvaluator evaluateIndex) {
  const Layout &layout = getLayout(access);
  Value stride = getStride(
      layout, [&](const LinearForm &form) { return form.symbols[symbol]; });
  const std::optional<PositionTable> &table = layout.tables[symbol];
  if (!table) {
    Value index = access.getIndices()[symbol];
    addTerm(key,
            code.number(access.isStore() ? index : evaluateIndex(index, point)),
            stride);
    return 0;
  }

  // Split the table's entry into its value in the first turn, which is a
  // constant, and its change since then, which becomes a term. Lanes whose
  // entries change equally get the same term, and so share a stream.
  std::optional<int64_t> elements = getConstantIntValue(stride);
  auto &[first, moved] =
      followed[{access.getOperation(), symbol, table->getPosition().at(point)}];
  if (!moved) {
    Turns turns(code, cursor, *table);
    SmallVector<int64_t> entries = turns.list(*table, point);
    first = entries.front();
    for (int64_t &entry : entries)
      entry = (entry - first) * elements.value_or(1);
    moved = turns.loadIndex(entries);
  }
  addTerm(key, moved, elements ? code.number(1) : stride);
  if (!elements)
    addTerm(key, code.number(first), stride);
  return first * elements.value_or(0);
}

/// The plan's prefetch distance assumes that a position table rises evenly. If
/// the table skips rows, that would fetch the wrong ones. So for a table that
/// selects rows, the distance is taken from its entries.
void StreamTable::setPrefetch(Stream &stream, Access access,
                              const Point &point) {
  int64_t bytes = cursor.prefetchDistances->lookup(access.getOperation());
  if (!bytes || stream.ahead)
    return;
  stream.isWritten = access.isStore();
  stream.ahead = code.number(bytes / access.getElementBytes());
  const Layout &layout = getLayout(access);
  LinearForm offset = access.getOffset();
  for (auto [symbol, table] : llvm::enumerate(layout.tables)) {
    int64_t rowBytes = offset.symbols[symbol] * access.getElementBytes();
    if (!table || std::abs(rowBytes) < cacheLineBytes)
      continue;
    double stepBytes = table->getMeanSlope() * double(rowBytes);
    int64_t steps = stepBytes ? std::llround(double(bytes) / stepBytes) : 0;
    if (steps == 0)
      continue;
    Turns turns(code, cursor, *table);
    SmallVector<int64_t> rows = turns.list(*table, point, steps);
    for (auto [row, now] : llvm::zip(rows, turns.list(*table, point)))
      row -= now;
    stream.ahead = code.make<arith::MulIOp>(
        turns.loadIndex(rows), getStride(layout, [&](const LinearForm &form) {
          return form.symbols[symbol];
        }));
    return;
  }
}

Place StreamTable::locateShifted(Access access, const Point &point,
                                 IndexEvaluator evaluateIndex, unsigned symbol,
                                 Value elements) {
  const Layout &layout = getLayout(access);
  Stream::Key key = layout.key;
  key.type = access.getType().getElementType();
  int64_t element = layout.offset.at(point);
  for (unsigned other = 0; other < layout.tables.size(); ++other)
    if (other != symbol)
      element += addIndex(key, access, other, point, evaluateIndex);
  for (const auto &[row, stride] : layout.rows)
    addTerm(key, code.number(row.at(point)), stride);
  addTerm(key, elements, code.number(1));
  Stream *stream = findOrAdd(key);
  setPrefetch(*stream, access, point);
  stream->used.insert(element);
  return {stream, element};
}

SmallVector<Place> StreamTable::locate(Access access, ArrayRef<Point> points,
                                       IndexEvaluator evaluateIndex,
                                       Type wordType) {
  const Layout &layout = getLayout(access);
  auto load = dyn_cast<lwk::LoadOp>(access.getOperation());
  Type type = wordType ? wordType : access.getType().getElementType();
  int64_t width = getByteWidth(type);

  // Returns the point's stream, or null in the padding, and the constant number
  // of elements that a gather's indices add to the address.
  auto findStream = [&](const Point &point,
                        int64_t phase) -> std::pair<Stream *, int64_t> {
    Verdict verdict = cursor.test(code, layout.guard, point);
    if (!verdict.possible)
      return {};
    Stream::Key key = layout.key;
    key.type = type;
    key.phase = phase;
    key.condition = verdict.condition;
    key.fill = verdict.condition ? load.getFillAttr() : nullptr;
    for (const auto &[row, stride] : layout.rows)
      addTerm(key, code.number(row.at(point)), stride);
    int64_t gathered = 0;
    for (unsigned symbol = 0; symbol < layout.tables.size(); ++symbol)
      gathered += addIndex(key, access, symbol, point, evaluateIndex);
    Stream *stream = findOrAdd(key);
    setPrefetch(*stream, access, point);
    return {stream, gathered};
  };

  SmallVector<Place> places;
  int64_t lastPhase = -1;
  for (auto [i, point] : llvm::enumerate(points)) {
    int64_t bytes = layout.offset.at(point) * access.getElementBytes();
    int64_t element = llvm::divideFloorSigned(bytes, width),
            phase = bytes - element * width;
    // Most lanes stay in the stream of the lane before.
    bool stays = std::exchange(lastPhase, phase) == phase &&
                 layout.rows.empty() && layout.offset.symbols.empty() &&
                 llvm::all_of(layout.guard, [&](const LinearForm &form) {
                   return form.at(point) == form.at(points[i - 1]);
                 });
    auto [stream, gathered] = stays
                                  ? std::pair(places.back().stream, int64_t(0))
                                  : findStream(point, phase);
    element += gathered;
    if (stream && !(stays && places.back().element == element))
      stream->used.insert(stream->used.end(), element);
    places.push_back({stream, stream ? element : 0});
  }
  return places;
}
