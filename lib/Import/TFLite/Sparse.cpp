//===- Sparse.cpp - Fills in the zeros of a sparse constant ---------------===//

#include "ModelFile.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace lanewise::tflite {

using Integers = SmallVector<int64_t>;

static Integers readList(schema::IndexList kind, const void *list) {
  if (list && kind == schema::IndexList::IntList)
    return toIntegers(static_cast<const schema::IntList *>(list)->values());
  if (list && kind == schema::IndexList::ShortList)
    return toIntegers(static_cast<const schema::ShortList *>(list)->values());
  if (list && kind == schema::IndexList::ByteList)
    return toIntegers(static_cast<const schema::ByteList *>(list)->values());
  return {};
}

/// Expands one level of the sparse tree. `above` has the dense positions of the
/// previous level's entries. Each has up to `size` children, `stride` apart,
/// whose positions are returned. Returns nothing if the level is invalid.
static std::optional<Integers> descend(const schema::Level &level,
                                       ArrayRef<int64_t> above, int64_t size,
                                       int64_t stride) {
  Integers positions;
  if (!level.is_compressed()) {
    if (level.size() != size)
      return std::nullopt;
    for (int64_t start : above)
      for (int64_t index : llvm::seq(size))
        positions.push_back(start + index * stride);
    return positions;
  }
  Integers segments = readList(level.segments_type(), level.segments());
  Integers indices = readList(level.indices_type(), level.indices());
  if (segments.size() <= above.size() || segments.front() != 0 ||
      !llvm::is_sorted(segments) || segments.back() > std::ssize(indices))
    return std::nullopt;
  for (auto [start, first, end] :
       llvm::zip(above, segments, llvm::drop_begin(segments))) {
    for (int64_t index : ArrayRef(indices).slice(first, end - first)) {
      if (index < 0 || index >= size || end - first > size)
        return std::nullopt;
      positions.push_back(start + index * stride);
    }
  }
  return positions;
}

std::optional<std::vector<char>> densify(const schema::Sparsity &sparsity,
                                         ArrayRef<int64_t> shape,
                                         StringRef values, size_t width) {
  Integers order = toIntegers(sparsity.order()),
           blocked = toIntegers(sparsity.blocked_axes());
  if (order.size() != shape.size() + blocked.size() ||
      !isPermutationVector(order) ||
      flatbuffers::VectorLength(sparsity.levels()) != order.size() ||
      llvm::is_contained(shape, 0))
    return std::nullopt;
  Integers sizes(shape), strides = computeStrides(shape);
  for (int64_t axis : blocked) {
    int64_t block =
        sparsity.levels()
            ->Get(llvm::find(order, std::ssize(sizes)) - order.begin())
            ->size();
    if (axis < 0 || axis >= std::ssize(shape) || block < 1 ||
        sizes[axis] % block != 0)
      return std::nullopt;
    sizes.push_back(block);
    strides.push_back(strides[axis]);
    sizes[axis] /= block;
    strides[axis] *= block;
  }

  std::optional<Integers> positions = Integers{0};
  for (auto [index, axis] : llvm::enumerate(order))
    if (!(positions = descend(*sparsity.levels()->Get(index), *positions,
                              sizes[axis], strides[axis])))
      return std::nullopt;
  if (positions->size() * width > values.size())
    return std::nullopt;
  std::vector<char> dense(llvm::product_of(shape) * width);
  for (auto [index, position] : llvm::enumerate(*positions))
    llvm::copy(values.substr(index * width, width), &dense[position * width]);
  return dense;
}

} // namespace lanewise::tflite
