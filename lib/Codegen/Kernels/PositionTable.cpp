//===- PositionTable.cpp - Constants that vary with the point -------------===//

#include "lanewise/Codegen/Kernels/PositionTable.h"

#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace lanewise;

PositionTable::PositionTable(LinearForm position, DenseElementsAttr entries,
                             bool indexes)
    : position(std::move(position)), entries(entries),
      width(getByteWidth(entries.getType())), indexes(indexes) {}

std::optional<PositionTable> PositionTable::of(Value value) {
  if (auto cast = value.getDefiningOp<arith::IndexCastOp>();
      cast && value.getType().isIndex())
    value = cast.getIn();
  auto lookup = value.getDefiningOp<lwk::LookupOp>();
  // A narrower index could wrap around.
  if (!lookup || !lookup.getIndex().getType().isInteger(32) ||
      lookup.getTable().size() > lwk::maxTabledPositions)
    return std::nullopt;
  auto cast = lookup.getIndex().getDefiningOp<arith::IndexCastOp>();
  auto index = cast ? cast.getIn().getDefiningOp<lwk::IndexOp>() : nullptr;
  if (!index)
    return std::nullopt;
  LinearForm position(index.getMap().getResult(0), index.getMap().getNumDims());
  if (!getTypeRange(32).contains(position.over(lwk::getDomain(index))))
    return std::nullopt;
  return PositionTable(
      std::move(position), llvm::cast<DenseElementsAttr>(lookup.getTable()),
      llvm::any_of(value.getUsers(), llvm::IsaPred<arith::IndexCastOp>));
}

SmallVector<PositionTable, 0> PositionTable::findAll(lwk::NestOp nest) {
  SmallVector<PositionTable, 0> tables;
  nest.walk([&](lwk::LookupOp lookup) {
    if (std::optional<PositionTable> table = of(lookup))
      tables.push_back(std::move(*table));
  });
  return tables;
}

std::optional<unsigned> PositionTable::getDim() const {
  if (size_t(llvm::count(position.dims, 0)) + 1 != position.dims.size())
    return std::nullopt;
  return llvm::find_if(position.dims, std::identity()) - position.dims.begin();
}

int64_t PositionTable::at(int64_t place) const {
  if (place < 0 || place >= size())
    return 0;
  uint64_t bits = 0;
  std::memcpy(&bits,
              entries.getRawData().data() +
                  (entries.isSplat() ? 0 : place * width),
              width);
  return llvm::SignExtend64(bits, 8 * width);
}

Interval PositionTable::getRange() const {
  Interval range{at(0), at(0)};
  for (int64_t place : llvm::seq(size())) {
    int64_t entry = at(place);
    range = range | Interval{entry, entry};
  }
  return range;
}

double PositionTable::getMean() const {
  double sum = 0;
  for (int64_t place : llvm::seq(size()))
    sum += double(at(place));
  return sum / double(size());
}

double PositionTable::getMeanSlope() const {
  auto [low, high] = getRange();
  return (at(0) > at(size() - 1) ? -1 : 1) * double(high - low + 1) /
         double(size());
}

std::optional<Interval> PositionTable::findRegularRun(int64_t first,
                                                      int64_t length,
                                                      int64_t step) const {
  std::optional<unsigned> dim = getDim();
  if (!dim)
    return std::nullopt;
  auto getChange = [&](int64_t i) {
    int64_t place = position.constant + (first + i) * position.dims[*dim];
    return at(place + step * position.dims[*dim]) - at(place);
  };
  Interval longest;
  for (int64_t i = 0, start = 0; i + step < length; ++i) {
    if (getChange(i) != getChange(start))
      start = i;
    if (i + 1 - start > longest.high - longest.low)
      longest = {start, i + 1};
  }
  // A run of less than a step repeats nothing.
  if (longest.high - longest.low < step ||
      2 * (longest.high + step - longest.low) < length)
    return std::nullopt;
  return Interval{longest.low, longest.high + step};
}
