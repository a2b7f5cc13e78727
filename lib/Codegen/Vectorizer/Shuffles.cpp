//===- Shuffles.cpp - Moving elements between registers -------------------===//

#include "Shuffles.h"

#include "Plan.h"
#include "lanewise/Codegen/Kernels/Access.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace lanewise;

static constexpr int64_t anyLane = vector::ShuffleOp::kPoisonIndex;

int64_t lanewise::getLanesPerRegister(Type type) {
  return registerBytes / getByteWidth(type);
}

std::optional<Element> lanewise::getSplatSource(Value vector) {
  auto copies = vector.getDefiningOp<vector::ShuffleOp>();
  if (!copies || !llvm::all_equal(copies.getMask()) ||
      copies.getMask().front() < 0 ||
      copies.getMask().front() >= getNumLanes(copies.getV1()))
    return std::nullopt;
  return Element{copies.getV1(), copies.getMask().front()};
}

/// Whether `vector` is a constant with the same value in all lanes.
static bool isSplat(Value vector) {
  SplatElementsAttr splat;
  return matchPattern(vector, m_Constant(&splat));
}

static Value shuffle(CodeBuilder &code, Value a, Value b, int64_t count,
                     function_ref<int64_t(int64_t)> pick) {
  return code.make<vector::ShuffleOp>(
      a, b, llvm::map_to_vector(llvm::seq(count), pick));
}

Value lanewise::takeEvery(CodeBuilder &code, Value vector, int64_t first,
                          int64_t stride, int64_t count) {
  // LLVM makes a load and such shuffles an ld3 only if they have one source.
  Value other = stride > 2 ? code.make<ub::PoisonOp>(vector.getType()) : vector;
  return shuffle(code, vector, other, count,
                 [&](int64_t i) { return first + i * stride; });
}

/// Register `part` of the sequence that takes an element of each stream in
/// turn.
static Value zipAll(CodeBuilder &code, ArrayRef<Value> streams, int64_t part) {
  if (streams.size() == 1)
    return streams.front();
  SmallVector<Value> alternate[2];
  for (auto [i, stream] : llvm::enumerate(streams))
    alternate[i % 2].push_back(stream);
  Value even = zipAll(code, alternate[0], part / 2);
  Value odd = zipAll(code, alternate[1], part / 2);
  int64_t lanes = getNumLanes(even), first = part % 2 * lanes / 2;
  return shuffle(code, even, odd, lanes,
                 [&](int64_t i) { return i % 2 * lanes + first + i / 2; });
}

/// Every nth element of n registers in a row, starting at `phase`.
static Value unzipAll(CodeBuilder &code, ArrayRef<Value> registers,
                      int64_t phase) {
  if (registers.size() == 1)
    return registers.front();
  SmallVector<Value> halved;
  for (size_t i = 0; i < registers.size(); i += 2)
    halved.push_back(shuffle(code, registers[i], registers[i + 1],
                             getNumLanes(registers[i]),
                             [&](int64_t j) { return 2 * j + phase % 2; }));
  return unzipAll(code, halved, phase / 2);
}

/// Finds `count` registers and a base such that element `i` is lane
/// `base + locate(i).second` of register `locate(i).first`.
static std::optional<int64_t>
matchNetwork(ArrayRef<Element> elements, int64_t count,
             function_ref<std::pair<int64_t, int64_t>(int64_t)> locate,
             SmallVectorImpl<Value> &registers) {
  registers.assign(count, nullptr);
  std::optional<int64_t> base;
  Value some;
  for (auto [i, element] : llvm::enumerate(elements)) {
    if (!element.source)
      continue;
    auto [slot, lane] = locate(int64_t(i));
    if (registers[slot] && registers[slot] != element.source)
      return std::nullopt;
    some = registers[slot] = element.source;
    if (isSplat(element.source))
      continue;
    if (base && *base + lane != element.lane)
      return std::nullopt;
    base = element.lane - lane;
  }
  llvm::replace(registers, Value(), some);
  return base;
}

static Value assembleByNetwork(CodeBuilder &code, ArrayRef<Element> elements,
                               int64_t numSources) {
  auto lanes = int64_t(elements.size());
  SmallVector<Value> registers;
  for (auto count = int64_t(llvm::PowerOf2Ceil(numSources)); count <= lanes;
       count *= 2) {
    int64_t each = lanes / count;
    std::optional<int64_t> base = matchNetwork(
        elements, count,
        [&](int64_t i) { return std::pair(i % count, i / count); }, registers);
    if (base && *base >= 0 && *base % each == 0)
      return zipAll(code, registers, *base / each);
    base = matchNetwork(
        elements, count,
        [&](int64_t i) { return std::pair(i / each, i % each * count); },
        registers);
    if (base && *base >= 0 && *base < count)
      return unzipAll(code, registers, *base);
  }
  return nullptr;
}

/// Builds the register with one pick from up to 15 sources, where shuffles
/// would take one step for each. A pick from more than four is not valid until
/// `routePicks` has split it.
static Value assembleByPicking(CodeBuilder &code, ArrayRef<Element> elements,
                               ArrayRef<Value> sources) {
  Type type = sources.front().getType();
  int64_t width = getByteWidth(type);
  auto bytes = VectorType::get(registerBytes, code.getBuilder().getI8Type());
  SmallVector<int8_t> positions(registerBytes, -1);
  for (auto [byte, position] : llvm::enumerate(positions))
    if (auto [source, lane] = elements[byte / width]; source)
      position = int8_t((llvm::find(sources, source) - sources.begin()) *
                            registerBytes +
                        lane * width + int64_t(byte) % width);
  Value picked = code.make<lwk::PickOp>(
      code.constant(DenseElementsAttr::get(bytes, ArrayRef(positions))),
      llvm::map_to_vector(sources, [&](Value source) {
        return code.make<vector::BitCastOp>(bytes, source);
      }));
  return code.make<vector::BitCastOp>(type, picked);
}

/// `elements` has one entry for each lane of a register.
static Value assembleFromVectors(CodeBuilder &code,
                                 SmallVector<Element> elements) {
  llvm::SmallSetVector<Value, 4> sources;
  for (const Element &element : elements)
    if (element.source)
      sources.insert(element.source);
  if (sources.empty())
    return nullptr;
  if (sources.size() > 2)
    if (Value network =
            assembleByNetwork(code, elements, int64_t(sources.size())))
      return network;
  // Wider lanes are few, and each moves in one instruction. A constant would
  // have to be copied into each row of registers.
  if (sources.size() > 2 && llvm::none_of(sources, isSplat) &&
      getByteWidth(sources.front().getType()) <= 2 &&
      sources.size() < elements.size())
    return assembleByPicking(code, elements, sources.getArrayRef());

  auto lanes = int64_t(elements.size());
  Value result = sources.front();
  for (Value next :
       sources.getArrayRef().drop_front(sources.size() > 1 ? 1 : 0)) {
    SmallVector<int64_t> mask(lanes, anyLane);
    bool moves = false;
    for (auto [i, element] : llvm::enumerate(elements)) {
      if (element.source == result || element.source == next) {
        mask[i] = element.lane + (element.source == result ? 0 : lanes);
        moves |= mask[i] != int64_t(i);
      }
    }
    if (moves)
      result = code.make<vector::ShuffleOp>(result, next, mask);
    for (auto [i, element] : llvm::enumerate(elements))
      if (mask[i] != anyLane)
        element = {result, int64_t(i)};
  }
  return result;
}

Value lanewise::assemble(CodeBuilder &code, Type type,
                         ArrayRef<Element> elements) {
  auto isScalar = [](const Element &element) {
    return element.source && !isa<VectorType>(element.source.getType());
  };
  SmallVector<Element> inVectors(getLanesPerRegister(type));
  for (auto [slot, element] : llvm::zip(inVectors, elements))
    if (!isScalar(element))
      slot = element;
  auto count = int64_t(elements.size());
  Value result = assembleFromVectors(code, inVectors);
  result = result ? sliceLanes(code, result, 0, count)
                  : code.make<ub::PoisonOp>(VectorType::get(count, type));
  for (auto [i, element] : llvm::enumerate(elements))
    if (isScalar(element))
      result = code.make<vector::InsertOp>(element.source, result, int64_t(i));
  return result;
}
