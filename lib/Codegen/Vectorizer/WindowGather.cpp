//===- WindowGather.cpp - Gathers whose pattern changes each turn ---------===//
//
// To shrink a row, four lanes may need the columns [0, 1, 3, 5] in one turn and
// [7, 8, 10, 12] in the next. That becomes, with tables for the turns:
//
//   %window = vector.load %row[%start]                  // 0, then 7
//   %lanes = lwk.pick %positions from %window           // [0, 1, 3, 5], ...
//
//===----------------------------------------------------------------------===//

#include "WindowGather.h"

#include "Plan.h"
#include "Shuffles.h"
#include "Turns.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace lanewise;

/// The registers that one `tbl` picks from.
static constexpr int64_t maxWindowRegisters = 4;

/// The one index of `load` that differs between the lanes, if that is a table
/// and runs along dense memory.
static std::optional<unsigned> findVaryingIndex(lwk::LoadOp load,
                                                const Group &group) {
  if (load.getGuardAttr() || !Access(load).isFlat())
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
    if (varying || !dim || offset.dims[*dim] != 0)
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

/// The tables of `load` and of its siblings, such as the right neighbours of a
/// bilinear resize. One window serves them all.
static SmallVector<PositionTable, 4> findSiblings(lwk::LoadOp load,
                                                  unsigned symbol) {
  SmallVector<PositionTable, 4> tables{
      *PositionTable::of(load.getIndices()[symbol])};
  for (lwk::LoadOp other : load->getBlock()->getOps<lwk::LoadOp>()) {
    if (other.getIndices().size() != load.getIndices().size() ||
        other.getIndices()[symbol] == load.getIndices()[symbol] ||
        other.getBuffer() != load.getBuffer() ||
        other.getMap() != load.getMap() || other.getGuardAttr())
      continue;
    std::optional<PositionTable> table =
        PositionTable::of(other.getIndices()[symbol]);
    if (table && table->getPosition().dims == tables[0].getPosition().dims &&
        table->getPosition().constant == tables[0].getPosition().constant)
      tables.push_back(std::move(*table));
  }
  return tables;
}

namespace {
/// A window in elements from the place of its first point, less the table's
/// part.
struct WindowShape {
  ArrayRef<Point> points;
  int64_t firstLane = 0, registers = 0;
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
  // Each register of a window costs about as much as two loads of a lane.
  if (shape.registers > maxWindowRegisters || lastStart < row.low ||
      2 * shape.registers > int64_t(shape.points.size()))
    return failure();
  for (Interval range : reach)
    shape.starts.push_back(std::min(range.low, lastStart));
  return success();
}

/// For each turn, the bytes of the window that go to each byte of the result.
static SmallVector<int64_t, 0> listPositions(const WindowShape &shape,
                                             Access access, unsigned symbol,
                                             const Turns &turns,
                                             const PositionTable &table) {
  constexpr int64_t beyond = -1;
  LinearForm offset = access.getOffset();
  int64_t width = access.getElementBytes();
  SmallVector<int64_t, 0> positions(turns.size() * registerBytes, beyond);
  for (auto [i, point] : llvm::enumerate(shape.points)) {
    int64_t fixed = offset.at(point) - offset.at(shape.points.front());
    for (auto [turn, entry] : llvm::enumerate(turns.list(table, point))) {
      int64_t element =
          entry * offset.symbols[symbol] + fixed - shape.starts[turn];
      for (int64_t byte = 0; byte < width; ++byte)
        positions[turn * registerBytes + (shape.firstLane + i) * width + byte] =
            element * width + byte;
    }
  }
  return positions;
}

std::optional<WindowGather>
WindowGather::locate(CodeBuilder &code, const Cursor &cursor,
                     StreamTable &streams, lwk::LoadOp load, const Group &group,
                     StreamTable::IndexEvaluator evaluateIndex) {
  std::optional<unsigned> symbol =
      load.getIndices().empty() ? std::nullopt : findVaryingIndex(load, group);
  if (!symbol)
    return std::nullopt;
  SmallVector<PositionTable, 4> tables = findSiblings(load, *symbol);
  Turns turns(code, cursor, tables.front());
  if (keepsPattern(turns, tables.front(), group))
    return std::nullopt;

  // A register's lanes come from one window or, failing that, from two.
  Access access(load);
  auto each = size_t(getLanesPerRegister(load.getType()));
  SmallVector<SmallVector<WindowShape, 2>, 0> shapes;
  for (size_t lane = 0; lane < group.points.size(); lane += each) {
    ArrayRef<Point> points =
        ArrayRef(group.points).drop_front(lane).take_front(each);
    auto fits = [&](WindowShape &shape) {
      return succeeded(fitWindow(shape, access, *symbol, turns, tables));
    };
    size_t half = (points.size() + 1) / 2;
    SmallVector<WindowShape, 2> &own = shapes.emplace_back(1);
    own.front().points = points;
    if (fits(own.front()))
      continue;
    own = {{points.take_front(half)}, {points.drop_front(half), int64_t(half)}};
    if (!llvm::all_of(own, fits))
      return std::nullopt;
  }

  WindowGather gather;
  gather.type = VectorType::get(group.lanes, load.getType());
  auto bytes = VectorType::get(registerBytes, code.getBuilder().getI8Type());
  for (ArrayRef<WindowShape> own : shapes) {
    SmallVector<Window, 2> &windows = gather.parts.emplace_back();
    for (const WindowShape &shape : own) {
      Place start =
          streams.locateShifted(access, shape.points.front(), evaluateIndex,
                                *symbol, turns.loadIndex(shape.starts));
      windows.push_back({start, shape.registers,
                         turns.load(listPositions(shape, access, *symbol, turns,
                                                  tables.front()),
                                    bytes)});
    }
  }
  return gather;
}

Value WindowGather::emit(CodeBuilder &code) const {
  int64_t each = getLanesPerRegister(type);
  SmallVector<Value> results;
  for (ArrayRef<Window> windows : parts) {
    Value result;
    for (auto [start, count, positions] : windows) {
      SmallVector<Value> registers;
      for (int64_t i = 0; i < count; ++i)
        registers.push_back(
            code.load(positions.getType(),
                      start.stream->getAddress(code, start.element + i * each,
                                               registerBytes)));
      Value picked = code.make<lwk::PickOp>(positions, registers);
      result = result ? code.make<arith::OrIOp>(result, picked) : picked;
    }
    results.push_back(code.make<vector::BitCastOp>(
        VectorType::get(each, type.getElementType()), result));
  }
  // Idle lanes repeat a register.
  results.resize(llvm::divideCeilSigned(type.getNumElements(), each),
                 results.front());
  return sliceLanes(code, concatenate(code, results), 0, type.getNumElements());
}
