//===- Streams.cpp - The addresses that a tile touches --------------------===//

#include "Streams.h"

#include "../Kernels/Sizes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace lanewise;

/// How far the immediates reach: unscaled, of a pair of registers, and scaled.
static constexpr int64_t unscaledReach = 256, pairReach = 1024,
                         scaledReach = 4096;
/// With more pointers than this to a stream, stepping them costs more than
/// pairing the accesses saves.
static constexpr size_t maxPairedAnchors = 3;

Value Stream::buildPointer(CodeBuilder &code, int64_t offset) const {
  ArrayRef<Term> terms = key.terms;
  Value pointer = key.base;
  auto addTerm = [&](Value stride) {
    pointer = code.advance(
        pointer, code.make<arith::MulIOp>(terms.front().index, stride));
    terms = terms.drop_front();
  };
  // What the innermost loop adds comes last, so that it steps this pointer.
  unsigned depth = key.condition   ? code.getDepth(key.condition) + 1
                   : terms.empty() ? 0
                                   : code.getDepth(terms.back().index);
  while (!terms.empty() && code.getDepth(terms.front().index) < depth)
    addTerm(terms.front().stride);
  pointer = code.advance(pointer, code.number(offset));
  if (!key.condition) {
    while (!terms.empty())
      addTerm(terms.front().stride);
    return pointer;
  }

  // In the padding, the pointer rests on a run of fill values.
  int64_t width = getByteWidth(key.type);
  int64_t span = (*used.rbegin() - *used.begin() + 1) * width;
  int64_t bytes = std::min<int64_t>(llvm::alignTo(span, 64), pairReach + 64);
  Type fillType = key.fill.getType();
  Value filler =
      code.make<lwk::DataOp>(cast<ElementsAttr>(DenseElementsAttr::get(
          RankedTensorType::get(bytes / getByteWidth(fillType), fillType),
          Attribute(key.fill))));
  pointer = code.make<arith::SelectOp>(
      key.condition, pointer,
      code.make<lwk::AddressOp>(pointer.getType(), filler));
  while (!terms.empty())
    addTerm(code.make<arith::SelectOp>(key.condition, terms.front().stride,
                                       code.number(0)));
  return pointer;
}

Value Stream::getAddress(CodeBuilder &code, int64_t element, int64_t bytes) {
  int64_t width = getByteWidth(key.type);
  int64_t offset = element * width + key.phase;
  if (anchors.empty()) {
    int64_t first = *used.begin() * width + key.phase;
    anchors.emplace_back(first, buildPointer(code, first));
  }
  bool far = !key.condition && anchors.size() >= maxPairedAnchors;
  for (int64_t reach : {pairReach, far ? scaledReach * bytes : 0}) {
    for (auto [start, pointer] : llvm::reverse(anchors)) {
      int64_t distance = offset - start;
      bool unscaled = distance < unscaledReach &&
                      distance >= (key.condition ? 0 : -unscaledReach);
      if (unscaled ||
          (distance > 0 && distance < reach && distance % bytes == 0))
        return code.advance(pointer, code.number(distance));
    }
  }
  return anchors.emplace_back(offset, buildPointer(code, offset)).second;
}

Stream *StreamTable::findOrAdd(const Stream::Key &key, int64_t alignment) {
  for (Stream &stream : llvm::reverse(streams))
    if (stream.key == key)
      return &stream;
  return &streams.emplace_back(key, alignment);
}

SmallVector<Place> StreamTable::locate(Access access, ArrayRef<Point> points,
                                       IndexEvaluator evaluateIndex,
                                       Type wordType) {
  auto load = dyn_cast<lwk::LoadOp>(access.getOperation());
  AffineMap map = access.getMap();
  unsigned numDims = map.getNumDims();
  int64_t elementBytes = access.getElementBytes();
  SmallVector<LinearForm> guard = getGuardForms(access.getOperation(), numDims);

  // Dimensions whose strides are constant add up to one offset in bytes. Each
  // of the others is a row index, times a stride that the code computes.
  LinearForm offset(numDims, map.getNumSymbols());
  SmallVector<std::pair<LinearForm, Value>> rows;
  SmallVector<OpFoldResult> sizes = getBufferSizes(access.getBuffer());
  Value stride = code.number(elementBytes);
  for (size_t dim = sizes.size(); dim-- > 0;) {
    if (std::optional<int64_t> bytes = getConstantIntValue(stride))
      offset.add(map.getResult(dim), *bytes);
    else
      rows.emplace_back(
          LinearForm(map.getResult(dim), numDims, map.getNumSymbols()), stride);
    if (dim > 0)
      stride = code.make<arith::MulIOp>(stride, code.number(sizes[dim]));
  }
  auto getStride = [&](function_ref<int64_t(const LinearForm &)> coefficient) {
    Value sum = code.number(coefficient(offset));
    for (auto &[row, bytes] : rows)
      sum = code.make<arith::AddIOp>(
          code.make<arith::MulIOp>(bytes, code.number(coefficient(row))), sum);
    return sum;
  };

  Stream::Key shared;
  shared.base = code.make<lwk::AddressOp>(
      LLVM::LLVMPointerType::get(map.getContext()), access.getRoot());
  shared.type = wordType ? wordType : access.getType().getElementType();
  for (const Cursor::OpenLoop &loop : cursor.loops)
    if (Value step = getStride([&](const LinearForm &form) {
          return loop.dim < numDims ? form.dims[loop.dim] : 0;
        });
        !isZeroInteger(step))
      shared.terms.push_back({loop.index, step});

  int64_t width = getByteWidth(shared.type);
  SmallVector<Place> places;
  Stream::Key key = shared;
  for (const Point &point : points) {
    Verdict verdict = cursor.test(code, guard, point);
    if (!verdict.possible) {
      places.emplace_back();
      continue;
    }
    key.condition = verdict.condition;
    key.fill = verdict.condition ? load.getFillAttr() : nullptr;
    key.terms = shared.terms;
    auto addTerm = [&](Stream::Term term) {
      key.terms.insert(llvm::find_if(key.terms,
                                     [&](const Stream::Term &other) {
                                       return code.getDepth(other.index) >
                                              code.getDepth(term.index);
                                     }),
                       term);
    };
    for (auto &[row, bytes] : rows)
      if (int64_t index = row.at(point))
        addTerm({code.number(index), bytes});
    for (unsigned symbol = 0; symbol < map.getNumSymbols(); ++symbol)
      addTerm({code.number(evaluateIndex(load.getIndices()[symbol], point)),
               getStride([&](const LinearForm &form) {
                 return form.symbols[symbol];
               })});
    int64_t bytes = offset.at(point);
    int64_t element = llvm::divideFloorSigned(bytes, width);
    key.phase = bytes - element * width;
    Stream *stream = findOrAdd(key, elementBytes);
    stream->used.insert(element);
    places.push_back({stream, element});
  }
  return places;
}
