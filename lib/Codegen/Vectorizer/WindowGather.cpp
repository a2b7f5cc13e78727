//===- WindowGather.cpp - Gathers whose pattern changes each turn ---------===//
//
// To shrink a row, four lanes may need the columns [0, 1, 3, 5] in one turn and
// [7, 8, 10, 12] in the next. That becomes, with tables for the turns:
//
//   %window = vector.load %row[%start]                  // 0, then 7
//   %lanes = lwk.pick %positions from %window           // [0, 1, 3, 5], ...
//
// Where the columns lie further apart, a window fills only half or a quarter of
// a register. The rest of the pick then serves other loads of the same row,
// such as the right neighbours of a bilinear resize.
//
//===----------------------------------------------------------------------===//

#include "WindowGather.h"

#include "Plan.h"
#include "Shuffles.h"
#include "Turns.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace lanewise;

/// The registers that one `tbl` picks from.
static constexpr int64_t maxWindowRegisters = 4;

/// The one index of `load` that differs between the lanes, if that is a table
/// and runs along dense memory.
static std::optional<unsigned> findVaryingIndex(lwk::LoadOp load,
                                                const Group &group) {
  if (load.getGuardAttr() || !Access(load).getType().hasStaticShape())
    return std::nullopt;
  // The lanes must not differ along an axis whose stride the caller chooses.
  AffineMap rows =
      load.getMap().getSliceMap(0, getOuterStrides(load.getBuffer()).size());
  const Point &first = group.points.front();
  for (const Point &point : group.points)
    for (unsigned dim : llvm::seq(rows.getNumDims()))
      if (point[dim] != first[dim] && rows.isFunctionOfDim(dim))
        return std::nullopt;
  LinearForm offset = Access(load).getOffset();
  std::optional<unsigned> varying;
  for (auto [symbol, index] : llvm::enumerate(load.getIndices())) {
    std::optional<PositionTable> table = PositionTable::of(index);
    if (!table)
      return std::nullopt;
    const LinearForm &position = table->getPosition();
    if (llvm::all_equal(llvm::map_range(
            group.points, [&](const Point &p) { return position.at(p); })))
      continue;
    std::optional<unsigned> dim = table->getDim();
    if (varying || !dim || offset.dims[*dim] != 0 ||
        rows.isFunctionOfSymbol(symbol))
      return std::nullopt;
    varying = symbol;
  }
  return varying;
}

/// Whether the lanes' entries all move by the same amount in every turn.
static bool keepsPattern(const Turns &turns, const PositionTable &table,
                         const Group &group) {
  SmallVector<int64_t> first = turns.list(table, group.points.front());
  return llvm::all_of(group.points, [&](const Point &point) {
    SmallVector<int64_t> own = turns.list(table, point);
    return llvm::all_of(llvm::seq(turns.size()), [&](int64_t turn) {
      return own[turn] - first[turn] == own[0] - first[0];
    });
  });
}

namespace {
/// The loads that differ from one only in their tables.
struct Siblings {
  Siblings(lwk::LoadOp load, unsigned symbol);

  /// The tables of all siblings. One shape of window serves them all.
  SmallVector<PositionTable, 4> tables;
  /// The tables of the siblings that read the same row, and so share windows.
  SmallVector<PositionTable, 4> inRow;
  /// The index of the load's own table in `inRow`.
  int64_t place = 0;
};
} // namespace

Siblings::Siblings(lwk::LoadOp load, unsigned symbol) {
  LinearForm position =
      PositionTable::of(load.getIndices()[symbol])->getPosition();
  for (lwk::LoadOp other : load->getBlock()->getOps<lwk::LoadOp>()) {
    if (other.getBuffer() != load.getBuffer() ||
        other.getMap() != load.getMap() || other.getGuardAttr())
      continue;
    SmallVector<Value> indices = other.getIndices();
    std::optional<PositionTable> table = PositionTable::of(indices[symbol]);
    if (!table || table->getPosition().dims != position.dims ||
        table->getPosition().constant != position.constant)
      continue;
    if (other == load)
      place = std::ssize(inRow);
    indices[symbol] = load.getIndices()[symbol];
    if (llvm::equal(indices, load.getIndices()))
      inRow.push_back(*table);
    tables.push_back(std::move(*table));
  }
}

namespace {
/// The window for some lanes: its size, and where it starts in each turn. The
/// starts count elements from the first point's address without the table's
/// part.
struct WindowShape {
  ArrayRef<Point> points;
  int64_t registers = 0;
  SmallVector<int64_t> starts;
};
} // namespace

/// Fails if the points lie too far apart, or the window would leave the row.
static LogicalResult fitWindow(WindowShape &shape, Access access,
                               unsigned symbol, const Turns &turns,
                               ArrayRef<PositionTable> tables) {
  LinearForm offset = access.getOffset();
  int64_t stride = offset.symbols[symbol];
  SmallVector<Interval> reach(turns.size(), {INT64_MAX, INT64_MIN});
  Interval row = reach.front();
  for (const PositionTable &table : tables) {
    Interval entries = table.getRange() * stride;
    for (const Point &point : shape.points) {
      int64_t fixed = offset.at(point) - offset.at(shape.points.front());
      row = row | (entries + fixed);
      for (auto [range, entry] : llvm::zip(reach, turns.list(table, point)))
        range = range | (Interval{entry, entry} * stride + fixed);
    }
  }
  int64_t each = registerBytes / access.getElementBytes();
  for (Interval range : reach)
    shape.registers =
        std::max(shape.registers, (range.high - range.low) / each + 1);
  int64_t lastStart = row.high + 1 - shape.registers * each;
  if (shape.registers > maxWindowRegisters || lastStart < row.low)
    return failure();
  for (Interval range : reach)
    shape.starts.push_back(std::min(range.low, lastStart));
  return success();
}

/// For each turn, the bytes of the window that go to each byte of the result.
/// Each of `tables` fills `run` lanes.
static SmallVector<int64_t, 0>
listPositions(const WindowShape &shape, Access access, unsigned symbol,
              const Turns &turns, ArrayRef<PositionTable> tables, int64_t run) {
  constexpr int64_t beyond = -1;
  LinearForm offset = access.getOffset();
  int64_t width = access.getElementBytes();
  SmallVector<int64_t, 0> positions(turns.size() * registerBytes, beyond);
  for (auto [slot, table] : llvm::enumerate(tables)) {
    for (auto [i, point] : llvm::enumerate(shape.points)) {
      int64_t fixed = offset.at(point) - offset.at(shape.points.front());
      for (auto [turn, entry] : llvm::enumerate(turns.list(table, point))) {
        int64_t element =
            entry * offset.symbols[symbol] + fixed - shape.starts[turn];
        for (int64_t byte = 0; byte < width; ++byte)
          positions[turn * registerBytes + (slot * run + i) * width + byte] =
              element * width + byte;
      }
    }
  }
  return positions;
}

/// Estimates the instructions for each load, if `loads` of them share these
/// windows and a register of the result is made from `cuts` windows.
static double countInstructions(ArrayRef<WindowShape> shapes, int64_t cuts,
                                int64_t loads) {
  auto picks = double(llvm::divideCeilSigned(loads, cuts));
  double shared = 0;
  for (const WindowShape &shape : shapes)
    shared += 1 + double(shape.registers) / 2 +
              picks * double(std::max<int64_t>(shape.registers - 1, 1));
  return shared / double(loads) +
         double(llvm::divideCeil(shapes.size(), cuts) * llvm::Log2_64(cuts));
}

std::optional<WindowGather>
WindowGather::locate(CodeBuilder &code, const Cursor &cursor,
                     StreamTable &streams, lwk::LoadOp load, const Group &group,
                     StreamTable::IndexEvaluator evaluateIndex) {
  // A lane that is loaded alone also needs its address.
  constexpr double laneInstructions = 1.5;
  std::optional<unsigned> symbol =
      load.getIndices().empty() ? std::nullopt : findVaryingIndex(load, group);
  if (!symbol)
    return std::nullopt;
  Siblings siblings(load, *symbol);
  const PositionTable &table = siblings.inRow[siblings.place];
  Turns turns(code, cursor, table);
  if (keepsPattern(turns, table, group))
    return std::nullopt;

  Access access(load);
  WindowGather gather;
  int64_t each = getLanesPerRegister(load.getType());
  double fewest = laneInstructions * double(group.points.size());
  SmallVector<WindowShape, 2> best;
  for (int64_t cuts = 1; cuts <= std::min<int64_t>(each / 2, 4); cuts *= 2) {
    SmallVector<WindowShape, 2> shapes;
    for (size_t lane = 0; lane < group.points.size(); lane += each / cuts)
      shapes.push_back(
          {ArrayRef(group.points).drop_front(lane).take_front(each / cuts)});
    if (llvm::any_of(shapes, [&](WindowShape &shape) {
          return failed(
              fitWindow(shape, access, *symbol, turns, siblings.tables));
        }))
      continue;
    if (double count =
            countInstructions(shapes, cuts, std::ssize(siblings.inRow));
        count < fewest)
      std::tie(fewest, best, gather.run) =
          std::tuple(count, std::move(shapes), each / cuts);
  }
  if (best.empty())
    return std::nullopt;

  gather.type = VectorType::get(group.lanes, load.getType());
  gather.slot = siblings.place % (each / gather.run);
  ArrayRef<PositionTable> picked = ArrayRef(siblings.inRow)
                                       .drop_front(siblings.place - gather.slot)
                                       .take_front(each / gather.run);
  auto bytes = VectorType::get(registerBytes, code.getBuilder().getI8Type());
  for (const WindowShape &shape : best) {
    Place start =
        streams.locateShifted(access, shape.points.front(), evaluateIndex,
                              *symbol, turns.loadIndex(shape.starts));
    gather.windows.push_back(
        {start, shape.registers,
         turns.load(
             listPositions(shape, access, *symbol, turns, picked, gather.run),
             bytes)});
  }
  return gather;
}

Value WindowGather::emit(CodeBuilder &code) const {
  int64_t each = getLanesPerRegister(type), cuts = each / run;
  // Quarters of registers change places as whole words.
  Type unit = cuts > 2 ? code.getBuilder().getI32Type() : type.getElementType();
  int64_t units = getLanesPerRegister(unit);
  SmallVector<Element> elements;
  for (auto [start, count, positions] : windows) {
    SmallVector<Value> registers;
    for (int64_t i = 0; i < count; ++i)
      registers.push_back(
          code.load(positions.getType(),
                    start.stream->getAddress(code, start.element + i * each,
                                             registerBytes)));
    Value picked = code.make<vector::BitCastOp>(
        VectorType::get(units, unit),
        code.make<lwk::PickOp>(positions, registers));
    for (int64_t lane : llvm::seq(units / cuts))
      elements.push_back({picked, slot * units / cuts + lane});
  }
  // Idle lanes repeat the first.
  while (std::ssize(elements) * each < type.getNumElements() * units)
    elements.push_back(Element(elements.front()));
  if (type.getNumElements() <= run && cuts <= 2)
    return sliceLanes(code, elements.front().source, elements.front().lane,
                      type.getNumElements());
  elements.resize(llvm::alignTo(elements.size(), units));
  SmallVector<Value> results;
  for (size_t first = 0; first < elements.size(); first += units)
    results.push_back(code.make<vector::BitCastOp>(
        VectorType::get(each, type.getElementType()),
        assemble(code, unit, ArrayRef(elements).slice(first, units))));
  return sliceLanes(code, concatenate(code, results), 0, type.getNumElements());
}
