//===- Loader.cpp - Ways to load the lanes of a tile ----------------------===//

#include "Memory.h"

#include "Plan.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace lanewise;

std::optional<int64_t> lanewise::getCommonStride(ArrayRef<Place> places) {
  int64_t stride =
      places.size() > 1 ? places[1].element - places[0].element : 1;
  for (auto [i, place] : llvm::enumerate(places))
    if (!place.stream || place.stream != places[0].stream ||
        place.element != places[0].element + int64_t(i) * stride)
      return std::nullopt;
  return stride;
}

Value Loader::loadScalar(TypedAttr fill, Place place) {
  if (!place.stream)
    return code.constant(fill);
  Type type = place.stream->key.type;
  return code.load(
      type, place.stream->getAddress(code, place.element, getByteWidth(type)));
}

/// Loads `count` consecutive elements. A result that would be shorter than half
/// a register is padded to that length.
Value Loader::loadRun(Place first, int64_t count) {
  Stream &stream = *first.stream;
  Type type = stream.key.type;
  int64_t bytes = count * getByteWidth(type), half = registerBytes / 2;
  Address address =
      stream.getAddress(code, first.element, std::min(bytes, registerBytes));
  if (bytes >= half)
    return code.load(VectorType::get(count, type), address);
  Type word = code.getBuilder().getIntegerType(8 * bytes);
  SmallVector<Element> words(half / bytes);
  words.front().source = code.load(word, address);
  return code.make<vector::BitCastOp>(
      VectorType::get(half / getByteWidth(type), type),
      assemble(code, word, words));
}

/// Covers the stream's used elements with runs of at most a register. Maps the
/// first element of each run to its length.
static std::map<int64_t, int64_t> findCover(const Stream &stream) {
  std::map<int64_t, int64_t> runs;
  int64_t low = *stream.used.begin(), high = *stream.used.rbegin();
  int64_t widest = std::min<int64_t>(getLanesPerRegister(stream.key.type),
                                     llvm::bit_floor(uint64_t(high - low + 1)));
  for (auto next = stream.used.begin(); next != stream.used.end();) {
    int64_t first = *next;
    next = stream.used.lower_bound(first + widest);
    auto length = int64_t(llvm::PowerOf2Ceil(*std::prev(next) - first + 1));
    int64_t &known = runs[std::min(first, high - length + 1)];
    known = std::max(known, length);
  }
  return runs;
}

/// Loads the run of the stream's cover that holds `place`.
Element Loader::loadAround(Place place) {
  Stream &stream = *place.stream;
  auto [cover, isNew] = covers.try_emplace(&stream);
  if (isNew)
    cover->second = findCover(stream);
  // If two runs hold the element, take the earlier. The lanes then follow the
  // same pattern as in the runs before.
  auto run = std::prev(cover->second.upper_bound(place.element));
  if (run != cover->second.begin() &&
      place.element < std::prev(run)->first + std::prev(run)->second)
    --run;
  auto [first, length] = *run;
  Type type = stream.key.type;
  if (length == 1)
    return {loadScalar(nullptr, place)};
  Value &loaded = registers[{&stream, first}];
  if (!loaded)
    loaded = sliceLanes(code, loadRun({&stream, first}, length), 0,
                        getLanesPerRegister(type));
  return {loaded, place.element - first};
}

void Loader::loadSpanning(Stream *stream, ArrayRef<Place> places,
                          MutableArrayRef<Element> elements) {
  Interval reach{INT64_MAX, INT64_MIN};
  llvm::SmallDenseSet<Value> sources;
  for (auto [place, element] : llvm::zip(places, elements)) {
    if (place.stream != stream)
      continue;
    sources.insert(element.source);
    reach = reach | Interval{place.element, place.element};
  }
  int64_t lanes = getLanesPerRegister(stream->key.type);
  int64_t start = std::min(reach.low, *stream->used.rbegin() + 1 - lanes);
  if (sources.size() < 2 || reach.high - start >= lanes ||
      !stream->spans(start, lanes))
    return;
  Value own = loadRun({stream, start}, lanes);
  for (auto [place, element] : llvm::zip(places, elements))
    if (place.stream == stream)
      element = {own, place.element - start};
}

/// Loads `stride` vectors in a row, and takes them apart. Null if they would
/// reach outside the tensor.
Value Loader::loadStrided(Place first, int64_t stride, int64_t lanes) {
  Stream &stream = *first.stream;
  // Cache the load here. `CodeBuilder` would not share it if a second request
  // computed its address from another anchor.
  auto loadShared = [&](int64_t start, int64_t count) {
    Value &run = stridedRuns[{&stream, start, count}];
    return run ? run : run = loadRun({&stream, start}, count);
  };
  // Start at the same element as the requests for the neighbouring phases, so
  // that they all share one load.
  int64_t before = 0;
  while (stream.used.contains(first.element - before - 1))
    ++before;
  for (int64_t phase : {before % stride, int64_t(0), stride - 1}) {
    int64_t start = first.element - phase;
    if (!stream.spans(start, stride * lanes))
      continue;
    Type type = stream.key.type;
    int64_t each = getLanesPerRegister(type);
    if (stride == 3 || stride == 4 || (stride == 2 && lanes != each))
      return takeEvery(code, loadShared(start, stride * lanes), phase, stride,
                       lanes);
    // Every nth element, or every nth of one plane that ld3 has taken apart.
    int64_t planes = stride % 3 ? 1 : 3, step = stride / planes;
    SmallVector<Value> parts;
    for (int64_t block = 0; block < step * lanes / each; ++block)
      parts.push_back(takeEvery(
          code, loadShared(start + block * planes * each, planes * each),
          phase % planes, planes, each));
    SmallVector<Element> elements;
    for (int64_t i = phase / planes; i < step * lanes; i += step)
      elements.push_back({parts[i / each], i % each});
    return assemble(code, type, elements);
  }
  return nullptr;
}

Value Loader::loadRegister(Type type, TypedAttr fill, ArrayRef<Place> places,
                           int64_t lanes) {
  if (std::optional<int64_t> stride =
          places.empty() ? std::nullopt : getCommonStride(places)) {
    Place first = places.front();
    if (*stride == 1 && first.stream->spans(first.element, lanes))
      return sliceLanes(code, loadRun(first, lanes), 0, lanes);
    int64_t bytes = lanes * getByteWidth(type);
    bool skipsPixels = *stride == 6 || *stride == 12;
    if ((skipsPixels || (*stride > 1 && *stride <= maxInterleave)) &&
        bytes >= registerBytes / 2)
      if (Value strided = loadStrided(first, *stride, lanes))
        return strided;
  }
  SmallVector<Element> elements(lanes);
  llvm::SmallSetVector<Stream *, 4> streams;
  for (auto [element, place] : llvm::zip(elements, places)) {
    element = place.stream ? loadAround(place)
                           : Element{code.broadcast(code.constant(fill),
                                                    getLanesPerRegister(type))};
    if (place.stream)
      streams.insert(place.stream);
  }
  // One more load is cheaper than one more register to shuffle.
  for (Stream *stream : streams)
    loadSpanning(stream, places, elements);
  return assemble(code, type, elements);
}

Value Loader::loadVector(Type type, TypedAttr fill, ArrayRef<Place> places,
                         int64_t lanes) {
  Place first = places.front();
  if (llvm::all_of(places, [&](Place place) {
        return place.stream == first.stream && place.element == first.element;
      })) {
    Element one =
        first.stream ? loadAround(first) : Element{code.constant(fill)};
    return isa<VectorType>(one.source.getType())
               ? takeEvery(code, one.source, one.lane, 0, lanes)
               : code.broadcast(one.source, lanes);
  }

  bool hasIdleLanes = int64_t(places.size()) < lanes;
  int64_t each = std::min(lanes, getLanesPerRegister(type));
  SmallVector<Value> parts;
  for (int64_t lane = 0; lane < lanes; lane += each) {
    parts.push_back(loadRegister(type, fill, places.take_front(each), each));
    places = places.drop_front(std::min<size_t>(each, places.size()));
  }
  Value vector = concatenate(code, parts);
  // Poison in an idle lane would make a division undefined for all lanes.
  return hasIdleLanes ? code.make<lwk::FreezeOp>(vector) : vector;
}
