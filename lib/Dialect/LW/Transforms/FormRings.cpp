//===- FormRings.cpp - Keeps a sliding history in a ring ------------------===//
//
//   %window = lw.concat %history, %new axis = 0
//   %next = lw.slice %window starts = [1, 0] sizes = [30, 64]
//
// copies the whole history twice in each call. It becomes
//
//   %a = lw.dynamic_update %ring, %new starts = [%at, 0]
//   %next = lw.dynamic_update %a, %new starts = [%at + 31, 0]
//   %window = lw.dynamic_slice %next starts = [%at + 1, 0]
//
// where %at is a state of its own, which counts from 0 to 30. The ring holds
// two equal laps, so the window is always one run of memory, and is read in
// place.
//
//===----------------------------------------------------------------------===//

#include "GraphRewriting.h"
#include "lanewise/Dialect/LW/Constants.h"
#include "lanewise/Dialect/LW/Passes.h"
#include "lanewise/Dialect/LW/State.h"
#include "lanewise/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace lanewise::lw {

#define GEN_PASS_DEF_FORMRINGSPASS
#include "lanewise/Dialect/LW/Passes.h.inc"

/// A ring costs three small kernels a call. That pays only if it saves copying
/// at least this many bytes.
constexpr int64_t kLeastHistoryBytes = 512;
constexpr int64_t kLeastCallsInHistory = 4;

namespace {
struct History {
  static std::optional<History> match(BlockArgument state, OpOperand &next);

  BlockArgument state;
  OpOperand *next;
  ConcatOp window;
  unsigned axis;
  /// Along the axis: the history's length, and how much each call appends.
  int64_t length, step;
};
} // namespace

std::optional<History> History::match(BlockArgument state, OpOperand &next) {
  auto rest = next.get().getDefiningOp<SliceOp>();
  auto window = rest ? rest.getInput().getDefiningOp<ConcatOp>() : nullptr;
  if (!window || !state.hasOneUse() || window.getNumOperands() != 2 ||
      window.getOperand(0) != state || !window.getType().hasStaticShape() ||
      !llvm::all_of(window.getOperandTypes(), [&](Type type) {
        return haveSameElements(type, window.getType());
      }))
    return std::nullopt;
  unsigned axis = window.getPositiveAxis();
  History found{state,
                &next,
                window,
                axis,
                getShape(state)[axis],
                getShape(window.getOperand(1))[axis]};
  int64_t bytes = getByteSize(getTensorType(state));
  // Only along the outermost axis is a part of the ring one run of memory.
  if (llvm::product_of(getShape(state).take_front(axis)) != 1 ||
      found.step == 0 || rest.getStarts()[axis] != found.step ||
      found.length < kLeastCallsInHistory * found.step ||
      bytes < kLeastHistoryBytes || bytes > kMaxExpandedElements ||
      llvm::any_of(
          llvm::seq(rest.getStarts().size()),
          [&](unsigned other) { return rest.getStride(other) != 1; }))
    return std::nullopt;
  return found;
}

static DenseElementsAttr getDenseAttr(RankedTensorType type,
                                      ArrayRef<char> bytes) {
  return DenseElementsAttr::getFromRawBuffer(type.clone(getStorageType(type)),
                                             bytes);
}

static void formRing(func::FuncOp function, History history) {
  auto [state, next, window, axis, length, step] = history;
  int64_t lap = llvm::divideCeilSigned(length + step, step) * step;
  Shape shape(getShape(state));
  shape[axis] = 2 * lap;
  RankedTensorType type = getTensorType(state).clone(shape);

  // Lay the initial history out so that it ends where the first lap does.
  std::optional<ConstantBytes> first =
      ConstantBytes::get(getInitialState(function, state.getArgNumber()));
  size_t rowBytes = first->bytes().size() / length;
  std::vector<char> rows;
  for (int64_t row : llvm::seq(2 * lap))
    llvm::append_range(
        rows,
        first->bytes().slice(
            std::clamp<int64_t>(row - (lap - length), 0, length - 1) * rowBytes,
            rowBytes));
  function.setArgAttr(state.getArgNumber(), stateAttrName,
                      getDenseAttr(type, rows));
  state.setType(type);

  ImplicitLocOpBuilder b(window.getLoc(), window);
  auto counter = RankedTensorType::get({}, b.getI32Type());
  auto number = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  (void)function.insertArgument(
      function.getNumArguments(), counter,
      describeState(DenseElementsAttr::get(counter, int32_t{0})), b.getLoc());
  (void)function.insertResult(function.getNumResults(), counter,
                              describeState(b.getUnitAttr()));
  Value position = function.getArguments().back();
  Value index = IndexOp::create(b, b.getIndexType(), position);
  auto getStarts = [&](int64_t offset) {
    SmallVector<Value> starts(shape.size(), number(0));
    starts[axis] = arith::AddIOp::create(b, index, number(offset));
    return starts;
  };

  Value ring = state;
  for (int64_t offset : {int64_t{0}, lap})
    ring = DynamicUpdateOp::create(b, type, ring, window.getOperand(1),
                                   getStarts(offset));
  window.replaceAllUsesWith(DynamicSliceOp::create(b, window.getType(), ring,
                                                   getStarts(lap - length),
                                                   ValueRange(), nullptr)
                                .getResult());
  next->set(ring);

  auto constant = [&](int64_t value) {
    return createConstantOf<int32_t>(b, b.getLoc(), counter, int32_t(value));
  };
  Value moved = AddOp::create(b, counter, position, constant(step));
  Value isInside = CompareOp::create(b, counter.clone(b.getI1Type()),
                                     Predicate::Lt, moved, constant(lap));
  Value wrapped = SelectOp::create(b, counter, isInside, moved, constant(0));
  window.erase();
  Operation *exit = function.front().getTerminator();
  exit->insertOperands(exit->getNumOperands(), wrapped);
  function.setType(b.getFunctionType(function.front().getArgumentTypes(),
                                     exit->getOperandTypes()));
}

namespace {
struct FormRings : impl::FormRingsPassBase<FormRings> {
  void runOnOperation() override {
    getOperation()->walk([&](func::FuncOp function) {
      unsigned count =
          function.getBody().hasOneBlock() ? countStates(function) : 0;
      if (count == 0)
        return;
      if (failed(verifyStates(function)))
        return signalPassFailure();
      unsigned inputs = function.getNumArguments() - count,
               outputs = function.getNumResults() - count;
      for (unsigned i : llvm::seq(count))
        if (std::optional<History> history = History::match(
                function.getArgument(inputs + i),
                function.front().getTerminator()->getOpOperand(outputs + i)))
          formRing(function, *history);
      rewriteGraph(function, {});
    });
  }
};
} // namespace

} // namespace lanewise::lw
