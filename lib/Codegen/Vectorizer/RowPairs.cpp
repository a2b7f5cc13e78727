//===- RowPairs.cpp - Two rows of a tile in one instruction ---------------===//

#include "RowPairs.h"

#include "lanewise/Codegen/Kernels/Contraction.h"
#include "lanewise/Dialect/Kernel/ScalarOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace lanewise;

std::optional<RowPairs> RowPairs::form(lwk::ReduceOp reduce, const Plan &plan,
                                       SmallVectorImpl<Group> &groups) {
  if (plan.partials ||
      !reduce.getBody()->back().getOperand(0).getDefiningOp<lwk::Dot8Op>())
    return std::nullopt;
  std::optional<Contraction> contraction = Contraction::match(reduce);
  if (!contraction ||
      llvm::any_of(plan.across,
                   [&](int64_t dim) { return contraction->data.dims[dim]; }) ||
      llvm::any_of(groups, [](const Group &group) { return group.lanes % 4; }))
    return std::nullopt;

  RowPairs found;
  SmallVector<unsigned> rows = contraction->getRows();
  std::map<std::pair<Point, int64_t>, size_t> single;
  for (auto [index, group] : llvm::enumerate(groups)) {
    Point columns = group.points.front();
    for (unsigned dim : rows)
      columns[dim] = 0;
    if (auto [earlier, isNew] =
            single.try_emplace({columns, group.lanes}, index);
        !isNew) {
      found.pairs.push_back({earlier->second, index});
      single.erase(earlier);
    }
  }
  for (size_t index : llvm::make_second_range(single)) {
    found.pairs.push_back({index, groups.size()});
    groups.push_back(groups[index]);
  }
  return found;
}

void RowPairs::move(CodeBuilder &code, Carried &sums,
                    function_ref<int64_t(int64_t, int64_t)> getSource) const {
  for (std::array<size_t, 2> pair : pairs) {
    Type type = sums[pair[0]].getType();
    int64_t count = getNumLanes(sums[pair[0]]);
    auto units = VectorType::get(count / 2, code.getBuilder().getI64Type());
    Value first = code.make<vector::BitCastOp>(units, sums[pair[0]]);
    Value second = code.make<vector::BitCastOp>(units, sums[pair[1]]);
    for (auto [half, group] : llvm::enumerate(pair)) {
      auto mask = llvm::map_to_vector(llvm::seq(count / 2), [&](int64_t lane) {
        return getSource(int64_t(half) * count / 2 + lane, count);
      });
      sums[group] =
          code.make<vector::BitCastOp>(type, code(first, second, mask));
    }
  }
}

void RowPairs::interleave(CodeBuilder &code, Carried &sums) const {
  move(code, sums, [](int64_t place, int64_t count) {
    return place % 2 * count / 2 + place / 2;
  });
}

void RowPairs::separate(CodeBuilder &code, Carried &sums) const {
  move(code, sums, [](int64_t place, int64_t count) {
    return 2 * place % count + 2 * place / count;
  });
}

/// The scalar or the lane that all lanes of `vector` are copies of.
static Element findSource(CodeBuilder &code, Value vector) {
  if (auto broadcast = vector.getDefiningOp<vector::BroadcastOp>())
    return {broadcast.getSource()};
  Element source = getSplatSource(vector).value_or(Element{vector});
  return {sliceLanes(code, source.source, source.lane / 2 * 2, 2),
          source.lane % 2};
}

void RowPairs::accumulate(CodeBuilder &code, BodyEmitter &body, Value term,
                          function_ref<size_t(size_t)> getFrame,
                          Carried &sums) const {
  auto dot = term.getDefiningOp<lwk::Dot8Op>();
  if (dot.getAccumulator().getDefiningOp<lwk::Dot8Op>())
    accumulate(code, body, dot.getAccumulator(), getFrame, sums);
  // All pairs finish with one half of the columns first, which frees its
  // registers.
  for (size_t half : {0, 1}) {
    for (std::array<size_t, 2> pair : pairs) {
      auto rows = llvm::map_to_vector(pair, [&](size_t group) {
        return findSource(code, body.emitVector(dot.getRhs(), getFrame(group)));
      });
      Value both = assemble(code, dot.getRhs().getType(), rows);
      Value columns = body.emitVector(dot.getLhs(), getFrame(pair[0]));
      int64_t count = getNumLanes(columns) / 2;
      Value &sum = sums[pair[half]];
      sum = code.make<lwk::MatrixDotOp>(
          sum, sliceLanes(code, columns, int64_t(half) * count, count), both,
          dot.getSigns());
    }
  }
}
