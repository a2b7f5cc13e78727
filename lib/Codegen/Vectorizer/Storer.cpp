//===- Storer.cpp - Ways to store the lanes of a tile ---------------------===//

#include "Memory.h"

#include "Plan.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace lanewise;

/// Stores the first `count` lanes, a power of two unless they are all of them.
void Storer::storeRun(Value vector, Place first, int64_t count) {
  int64_t width = getByteWidth(vector.getType()), bytes = count * width;
  if (count == 1) {
    vector = code.make<vector::ExtractOp>(vector, 0);
  } else if (bytes < registerBytes / 2) {
    auto words = VectorType::get(registerBytes / bytes,
                                 code.getBuilder().getIntegerType(8 * bytes));
    vector = code.make<vector::ExtractOp>(
        code.make<vector::BitCastOp>(
            words, sliceLanes(code, vector, 0, registerBytes / width)),
        0);
  } else {
    vector = sliceLanes(code, vector, 0, count);
  }
  code.store(vector, first.stream->getAddress(code, first.element,
                                              std::min(bytes, registerBytes)));
}

void Storer::add(Value vector, ArrayRef<Place> places,
                 ArrayRef<Place> origins) {
  int64_t each =
      std::min(getNumLanes(vector), getLanesPerRegister(vector.getType()));
  for (int64_t lane = 0; lane < int64_t(places.size()); lane += each) {
    ArrayRef<Place> own = places.drop_front(lane).take_front(each);
    Piece piece{sliceLanes(code, vector, lane, each), llvm::to_vector(own)};
    piece.origins.resize(own.size());
    if (eager && !origins.empty())
      llvm::copy(origins.slice(lane, own.size()), piece.origins.begin());
    if (int64_t(own.size()) == each)
      piece.stride = getCommonStride(own);
    if (eager && piece.stride == 1)
      storeRun(piece.vector, own.front(), each);
    else
      pieces.push_back(std::move(piece));
  }
}

/// Stores `piece` with those that fill the gaps between its lanes, if any do.
void Storer::storeInterleaved(Piece &piece) {
  int64_t ways = *piece.stride, lanes = getNumLanes(piece.vector);
  Place first = piece.places.front();
  SmallVector<Piece *> parts;
  for (int64_t way = 0; way < ways; ++way) {
    Piece *part = llvm::find_if(pieces, [&](const Piece &other) {
      return !other.stored && other.stride == ways &&
             other.vector.getType() == piece.vector.getType() &&
             other.places.front().stream == first.stream &&
             other.places.front().element == first.element + way;
    });
    if (part == pieces.end())
      return;
    parts.push_back(part);
  }
  SmallVector<Value> vectors;
  for (Piece *part : parts) {
    part->stored = true;
    vectors.push_back(part->vector);
  }
  if (ways == 1)
    return storeRun(piece.vector, first, lanes);
  // Two zips and a paired store need no address of their own.
  if (zips && ways == 2 &&
      lanes == getLanesPerRegister(piece.vector.getType())) {
    for (int64_t half = 0; half < 2; ++half) {
      SmallVector<Element> zipped;
      for (int64_t i = half * lanes; i < (half + 1) * lanes; ++i)
        zipped.push_back({vectors[i % 2], i / 2});
      storeRun(assemble(code, first.stream->key.type, zipped),
               {first.stream, first.element + half * lanes}, lanes);
    }
    return;
  }

  // LLVM turns this shuffle and its store into one st2, st3 or st4.
  size_t half = (ways + 1) / 2;
  Value low = concatenate(code, ArrayRef(vectors).take_front(half));
  Value high = concatenate(code, ArrayRef(vectors).drop_front(half));
  auto mask = llvm::map_to_vector(llvm::seq(ways * lanes), [&](int64_t i) {
    return i % ways * lanes + i / ways;
  });
  storeRun(code.make<vector::ShuffleOp>(
               low, sliceLanes(code, high, 0, getNumLanes(low)), mask),
           first, ways * lanes);
}

/// A register that begins with `lanes`.
Value Storer::collect(Type type, ArrayRef<Lane> lanes) {
  auto elements = llvm::map_to_vector(lanes, std::mem_fn(&Lane::element));
  auto origins = llvm::map_to_vector(lanes, std::mem_fn(&Lane::origin));
  if (llvm::all_of(origins, std::mem_fn(&Place::stream)) &&
      !llvm::all_equal(
          llvm::map_range(elements, std::mem_fn(&Element::source))))
    return loader.loadRegister(type, nullptr, origins,
                               getLanesPerRegister(type));
  elements.resize(getLanesPerRegister(type));
  return assemble(code, type, elements);
}

void Storer::storeScattered(Stream *stream,
                            const std::map<int64_t, Lane> &rest) {
  Type type = stream->key.type;
  for (auto next = rest.begin(); next != rest.end();) {
    int64_t first = next->first;
    SmallVector<Lane> run;
    for (; next != rest.end() && next->first == first + int64_t(run.size());
         ++next)
      run.push_back(next->second);

    auto length = int64_t(run.size());
    int64_t widest = std::min<int64_t>(getLanesPerRegister(type),
                                       llvm::bit_floor(run.size()));
    for (int64_t done = 0; done < length; done += widest) {
      // The last store may overlap the one before it.
      int64_t count =
          std::min<int64_t>(widest, llvm::PowerOf2Ceil(length - done));
      int64_t start = std::min(done, length - count);
      storeRun(collect(type, ArrayRef(run).slice(start, count)),
               {stream, first + start}, count);
    }
  }
}

void Storer::flush() {
  for (Piece &piece : pieces)
    if (!piece.stored && piece.stride > 0 && piece.stride <= maxInterleave)
      storeInterleaved(piece);

  llvm::MapVector<Stream *, std::map<int64_t, Lane>> rest;
  for (const Piece &piece : pieces) {
    if (piece.stored)
      continue;
    Value whole = sliceLanes(code, piece.vector, 0,
                             getLanesPerRegister(piece.vector.getType()));
    // LLVM 22 crashes on a shuffle of two table look-ups that has undefined
    // lanes.
    if (getByteWidth(whole.getType()) == 1)
      whole = code.make<lwk::FreezeOp>(whole);
    for (auto [lane, place] : llvm::enumerate(piece.places))
      rest[place.stream].try_emplace(
          place.element, Element{whole, int64_t(lane)}, piece.origins[lane]);
  }
  for (auto &[stream, elements] : rest)
    storeScattered(stream, elements);
  pieces.clear();
}
