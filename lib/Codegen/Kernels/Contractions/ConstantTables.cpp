//===- ConstantTables.cpp - Constants in the order that a nest reads them -===//

#include "ConstantTables.h"

#include "lanewise/Dialect/Kernel/ConstantReader.h"
#include "mlir/IR/AsmState.h"

using namespace mlir;
using namespace lanewise;

/// Smaller tables stay readable in the IR. Larger ones are never copied or
/// hashed, and can be freed.
static constexpr int64_t maxDenseBytes = 4096;

void lanewise::forEachPoint(Position point, ArrayRef<unsigned> dims,
                            ArrayRef<int64_t> domain,
                            function_ref<void(const Position &)> visit) {
  for (size_t carry = 1; carry > 0;) {
    visit(point);
    for (carry = dims.size(); carry > 0; --carry) {
      unsigned dim = dims[carry - 1];
      if (++point[dim] < domain[dim])
        break;
      point[dim] = 0;
    }
  }
}

Value lanewise::createTable(lwk::NestOp nest, Type type,
                            ArrayRef<unsigned> dims, ArrayRef<int64_t> domain,
                            function_ref<int64_t(const Position &)> getBits) {
  auto tensor = RankedTensorType::get(
      llvm::map_to_vector(dims, [&](unsigned dim) { return domain[dim]; }),
      type);
  int64_t width = getByteWidth(type), size = width * tensor.getNumElements();
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(size, alignof(int64_t));
  char *next = blob.getMutableData().data();
  forEachPoint(Position(domain.size()), dims, domain,
               [&](const Position &point) {
                 int64_t bits = getBits(point);
                 std::memcpy(std::exchange(next, next + width), &bits, width);
               });
  Attribute contents;
  if (size <= maxDenseBytes)
    contents = DenseElementsAttr::getFromRawBuffer(tensor, blob.getData());
  else
    contents =
        DenseResourceElementsAttr::get(tensor, "packed", std::move(blob));
  OpBuilder builder(nest);
  return lwk::DataOp::create(builder, nest.getLoc(),
                             cast<ElementsAttr>(contents));
}

void lanewise::packConstant(lwk::LoadOp load, ArrayRef<unsigned> layout) {
  SmallVector<int64_t> domain = lwk::getDomain(load);
  auto dims = llvm::filter_to_vector(
      layout, [&](unsigned dim) { return load.getMap().isFunctionOfDim(dim); });
  LinearForm source = Access(load).getOffset();
  lwk::ConstantReader original(load);
  Value table = createTable(
      Access(load).getNest(), load.getType(), dims, domain,
      [&](const Position &point) { return original.read(source.at(point)); });
  Access(load).redirect(table, AffineMap::getMultiDimMapWithTargets(
                                   domain.size(), dims, load.getContext()));
}

Interval lanewise::findByteRange(lwk::LoadOp load, bool isUnsigned) {
  Interval range{UINT8_MAX, INT8_MIN};
  for (char bits :
       Access(load).getRoot().getDefiningOp<lwk::DataOp>().getStoredBytes()) {
    int64_t value = isUnsigned ? int64_t(uint8_t(bits))
                               : llvm::SignExtend64<8>(uint8_t(bits));
    range = {std::min(range.low, value), std::max(range.high, value)};
  }
  return range;
}
