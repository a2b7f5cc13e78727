//===- Turns.cpp - Constants for each turn of the open loops --------------===//

#include "Turns.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

#include <numeric>

using namespace mlir;
using namespace lanewise;

Turns::Turns(CodeBuilder &code, const Cursor &cursor,
             const PositionTable &table)
    : code(code), cursor(cursor), position(table.getPosition()),
      range(cursor.getMovingRange(position)) {
  for (const Cursor::OpenLoop &loop : cursor.loops)
    if (loop.dim < position.dims.size())
      spacing = std::gcd(spacing, position.dims[loop.dim] * loop.spacing);
  spacing = std::max<int64_t>(spacing, 1);
}

SmallVector<int64_t> Turns::list(const PositionTable &table, const Point &point,
                                 int64_t ahead) const {
  int64_t first = position.at(point) + range.low;
  return llvm::map_to_vector(llvm::seq(size()), [&](int64_t turn) {
    int64_t place = first + turn * spacing;
    return table.at(
        ahead ? std::clamp<int64_t>(place + ahead, 0, table.size() - 1)
              : place);
  });
}

Value Turns::count(int64_t factor) const {
  int64_t common = std::gcd(factor, spacing);
  LinearForm scaled = position;
  if (range.low == 0 && llvm::all_of(scaled.dims, [&](int64_t slope) {
        return slope * factor % spacing == 0;
      })) {
    for (int64_t &slope : scaled.dims)
      slope = slope * factor / spacing;
    return cursor.getMovingPart(code, scaled);
  }
  Value moved = code.make<arith::SubIOp>(cursor.getMovingPart(code, position),
                                         code.number(range.low));
  return code.make<arith::MulIOp>(
      code.make<arith::DivUIOp>(moved, code.number(spacing / common)),
      code.number(factor / common));
}

static DenseElementsAttr toAttribute(ArrayRef<int64_t> bits, ShapedType type) {
  int64_t width = getByteWidth(type);
  SmallVector<char> bytes(bits.size() * width);
  for (auto [i, value] : llvm::enumerate(bits))
    std::memcpy(&bytes[i * width], &value, width);
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

Value Turns::load(ArrayRef<int64_t> rows, Type type) const {
  Type element = getElementTypeOrSelf(type);
  int64_t each = int64_t(rows.size()) / size();
  if (rows.drop_front(each) == rows.drop_back(each)) {
    DenseElementsAttr row =
        toAttribute(rows.take_front(each), VectorType::get(each, element));
    return code.constant(isa<VectorType>(type)
                             ? TypedAttr(row)
                             : row.getSplatValue<TypedAttr>());
  }
  Address start = code.constantBuffer(
      toAttribute(rows, RankedTensorType::get(int64_t(rows.size()), element)));
  return code.load(type, code.advance(start, count(each)));
}

Value Turns::loadIndex(ArrayRef<int64_t> entries) const {
  int64_t growth = entries.size() > 1 ? entries[1] : 0;
  if (llvm::all_of(llvm::enumerate(entries), [&](auto entry) {
        return entry.value() == int64_t(entry.index()) * growth;
      }))
    return count(growth);
  Builder &builder = code.getBuilder();
  Type type =
      builder.getIntegerType(llvm::all_of(entries, llvm::isInt<32>) ? 32 : 64);
  return code.make<arith::IndexCastOp>(builder.getIndexType(),
                                       load(entries, type));
}

Value lanewise::emitPositionTable(CodeBuilder &code, const Cursor &cursor,
                                  const PositionTable &table,
                                  const Group &group) {
  Turns turns(code, cursor, table);
  const Point &first = group.points.front();
  if (llvm::all_of(group.points, [&](const Point &point) {
        return table.getPosition().at(point) == table.getPosition().at(first);
      }))
    return turns.load(turns.list(table, first), table.getElementType());

  SmallVector<int64_t, 0> rows(turns.size() * group.lanes);
  for (int64_t lane = 0; lane < group.lanes; ++lane) {
    const Point &point =
        size_t(lane) < group.points.size() ? group.points[lane] : first;
    for (auto [turn, entry] : llvm::enumerate(turns.list(table, point)))
      rows[turn * group.lanes + lane] = entry;
  }
  return turns.load(rows, VectorType::get(group.lanes, table.getElementType()));
}
