//===- InsertHooks.cpp - Calls of the parallel-for and the profiler -------===//
//
//   %begin, %end = lwk.share %first to %limit by %grain
//   call @kernel(%x, %begin, %end)
//
// becomes
//
//   if (parallel && parts > 1)
//     parallel->parallel_for(kernel_task, {%x, %first, %limit, %grain}, parts)
//   else
//     call @kernel(%x, %first, %limit)
//
// where `parts` counts the whole grains, and `kernel_task` calls the kernel for
// a run of them. A profiler, if there is one, is called before and after.
//
//===----------------------------------------------------------------------===//

#include "lanewise/Codegen/Options.h"
#include "lanewise/Codegen/Passes.h"
#include "lanewise/runtime.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace lanewise {
#define GEN_PASS_DEF_INSERTHOOKSPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

namespace {

class HookInserter {
public:
  explicit HookInserter(func::FuncOp entry);

  void addEvents(func::CallOp call);
  void runInParallel(func::CallOp call, lwk::ShareOp share);

private:
  Value number(int64_t value) {
    return arith::ConstantIndexOp::create(builder, value);
  }
  Value getField(Value pointer, size_t offset);
  Value load(Type type, Value pointer, size_t offset);
  /// As C and LLVM have it: an index becomes an i64.
  Value lower(Value value);
  Value isSet(Value pointer);
  /// Calls the function at `offset` of `hook`, with the hook's state first.
  void callBack(Value hook, size_t offset, size_t stateOffset,
                ArrayRef<Value> arguments);
  LLVM::LLVMFuncOp getTask(func::FuncOp kernel, unsigned beginIndex,
                           unsigned endIndex);
  Value getText(StringAttr text);

  SymbolTable symbols;
  ImplicitLocOpBuilder builder;
  Type pointerType;
  Value parallel, profiler;
  /// Stack memory that passes a kernel's arguments and then the grain to its
  /// task, a word for each.
  Value slots;
  DenseMap<Operation *, LLVM::LLVMFuncOp> tasks;
  DenseMap<StringAttr, LLVM::GlobalOp> texts;
};

} // namespace

static constexpr size_t slotBytes = 8;

static SmallVector<func::CallOp> getCalls(func::FuncOp entry) {
  SmallVector<func::CallOp> calls;
  entry.walk([&](func::CallOp call) { calls.push_back(call); });
  return calls;
}

static lwk::ShareOp getShare(func::CallOp call) {
  for (Value operand : call.getOperands())
    if (auto share = operand.getDefiningOp<lwk::ShareOp>())
      return share;
  return nullptr;
}

HookInserter::HookInserter(func::FuncOp entry)
    : symbols(entry->getParentOp()), builder(ImplicitLocOpBuilder::atBlockBegin(
                                         entry.getLoc(), &entry.front())),
      pointerType(LLVM::LLVMPointerType::get(entry.getContext())),
      parallel(entry.front().addArgument(pointerType, entry.getLoc())),
      profiler(entry.front().addArgument(pointerType, entry.getLoc())) {
  entry.setType(builder.getFunctionType(entry.front().getArgumentTypes(), {}));
  unsigned numSlots = 0;
  for (func::CallOp call : getCalls(entry))
    if (getShare(call))
      numSlots = std::max(numSlots, call.getNumOperands() + 1);
  if (numSlots)
    slots = LLVM::AllocaOp::create(
        builder, pointerType, builder.getI64Type(),
        LLVM::ConstantOp::create(builder, builder.getI64Type(), numSlots),
        slotBytes);
}

Value HookInserter::getField(Value pointer, size_t offset) {
  return LLVM::GEPOp::create(builder, pointerType, builder.getI8Type(), pointer,
                             ArrayRef<LLVM::GEPArg>(int32_t(offset)));
}

Value HookInserter::load(Type type, Value pointer, size_t offset) {
  if (!type.isIndex())
    return LLVM::LoadOp::create(builder, type, getField(pointer, offset));
  return arith::IndexCastOp::create(
      builder, type, load(builder.getI64Type(), pointer, offset));
}

Value HookInserter::lower(Value value) {
  if (!value.getType().isIndex())
    return value;
  return builder.createOrFold<arith::IndexCastOp>(builder.getI64Type(), value);
}

Value HookInserter::isSet(Value pointer) {
  return LLVM::ICmpOp::create(builder, LLVM::ICmpPredicate::ne, pointer,
                              LLVM::ZeroOp::create(builder, pointerType));
}

void HookInserter::callBack(Value hook, size_t offset, size_t stateOffset,
                            ArrayRef<Value> arguments) {
  SmallVector<Value> operands{load(pointerType, hook, offset)};
  operands.push_back(load(pointerType, hook, stateOffset));
  llvm::append_range(operands, arguments);
  auto type = LLVM::LLVMFunctionType::get(
      LLVM::LLVMVoidType::get(builder.getContext()),
      llvm::to_vector(ValueRange(operands).drop_front().getTypes()));
  LLVM::CallOp::create(builder, type, operands);
}

Value HookInserter::getText(StringAttr text) {
  LLVM::GlobalOp &global = texts[text];
  if (!global) {
    std::string bytes = text.str() + '\0';
    OpBuilder detached(builder.getContext());
    global = LLVM::GlobalOp::create(
        detached, builder.getLoc(),
        LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        "event_" + std::to_string(texts.size() - 1),
        builder.getStringAttr(bytes));
    symbols.insert(global);
  }
  return LLVM::AddressOfOp::create(builder, global);
}

void HookInserter::addEvents(func::CallOp call) {
  auto name = call->getAttrOfType<StringAttr>(eventAttrName);
  auto addEvent = [&](size_t offset) {
    builder.setInsertionPointToStart(
        scf::IfOp::create(builder, isSet(profiler)).thenBlock());
    callBack(profiler, offset, offsetof(lanewise_profiler, state),
             getText(name ? name : call.getCalleeAttr().getAttr()));
  };
  builder.setInsertionPoint(call);
  addEvent(offsetof(lanewise_profiler, begin));
  builder.setInsertionPointAfter(call);
  addEvent(offsetof(lanewise_profiler, end));
}

/// The `lanewise_task` that runs `kernel`. Its slots hold the whole range.
LLVM::LLVMFuncOp HookInserter::getTask(func::FuncOp kernel, unsigned beginIndex,
                                       unsigned endIndex) {
  LLVM::LLVMFuncOp &task = tasks[kernel];
  if (task)
    return task;
  OpBuilder::InsertionGuard guard(builder);
  builder.clearInsertionPoint();
  Type i64 = builder.getI64Type();
  task = LLVM::LLVMFuncOp::create(
      builder, (kernel.getName() + "_task").str(),
      LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(builder.getContext()),
                                  {pointerType, i64, i64}),
      LLVM::Linkage::Internal);
  symbols.insert(task);
  builder.setInsertionPointToStart(task.addEntryBlock(builder));

  SmallVector<Value> operands;
  for (auto [i, type] : llvm::enumerate(kernel.getArgumentTypes()))
    operands.push_back(load(type, task.getArgument(0), i * slotBytes));
  Value first = operands[beginIndex], limit = operands[endIndex];
  Value grain =
      load(first.getType(), task.getArgument(0), operands.size() * slotBytes);
  auto getStart = [&](Value part) -> Value {
    Value index = arith::IndexCastOp::create(builder, grain.getType(), part);
    return arith::AddIOp::create(builder, first,
                                 arith::MulIOp::create(builder, index, grain));
  };
  operands[beginIndex] = getStart(task.getArgument(1));
  // The last part also takes the remainder, which is less than a grain.
  Value end = getStart(task.getArgument(2));
  Value rest = arith::SubIOp::create(builder, limit, end);
  operands[endIndex] = arith::SelectOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, rest, grain),
      limit, end);
  func::CallOp::create(builder, kernel, operands);
  LLVM::ReturnOp::create(builder, ValueRange());
  return task;
}

void HookInserter::runInParallel(func::CallOp call, lwk::ShareOp share) {
  auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
  auto find = [&](Value value) -> unsigned {
    return llvm::find(call.getOperands(), value).getIndex();
  };
  unsigned beginIndex = find(share.getBegin()), endIndex = find(share.getEnd());

  // Round the grain up to whole steps of the kernel's loop. Each point then
  // runs through the same code, however the threads divide the range.
  builder.setInsertionPoint(call);
  auto stated = kernel->getAttrOfType<IntegerAttr>(rangeStepAttrName);
  int64_t step = stated ? stated.getInt() : 1;
  Value grain =
      builder.createOrFold<arith::AddIOp>(share.getGrain(), number(step - 1));
  grain = builder.createOrFold<arith::DivUIOp>(grain, number(step));
  grain = builder.createOrFold<arith::MulIOp>(grain, number(step));
  Value parts = builder.createOrFold<arith::DivUIOp>(
      builder.createOrFold<arith::SubIOp>(share.getLimit(), share.getFirst()),
      grain);
  Value several = builder.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ugt,
                                                      parts, number(1));
  call->setOperand(beginIndex, share.getFirst());
  call->setOperand(endIndex, share.getLimit());
  auto choice = scf::IfOp::create(
      builder, builder.createOrFold<arith::AndIOp>(isSet(parallel), several),
      /*withElseRegion=*/true);
  call->moveBefore(choice.elseYield());

  builder.setInsertionPoint(choice.thenYield());
  SmallVector<Value> words(call.getOperands());
  words.push_back(grain);
  for (auto [i, operand] : llvm::enumerate(words)) {
    Value word = lower(operand);
    LLVM::StoreOp::create(builder, word, getField(slots, i * slotBytes));
  }
  Value task =
      LLVM::AddressOfOp::create(builder, getTask(kernel, beginIndex, endIndex));
  callBack(parallel, offsetof(lanewise_parallel, parallel_for),
           offsetof(lanewise_parallel, state), {task, slots, lower(parts)});
}

/// Whether `user` is a call that takes both ends of this range, and no other.
static bool takesRange(Operation *user, lwk::ShareOp share) {
  auto ends = llvm::filter_to_vector(user->getOperands(), [](Value operand) {
    return operand.getDefiningOp<lwk::ShareOp>() != nullptr;
  });
  return isa<func::CallOp>(user) &&
         std::ranges::is_permutation(
             ends, std::array<Value, 2>{share.getBegin(), share.getEnd()});
}

/// Whether `entry` is as `lw-lower-abi` leaves it.
static bool isLowered(func::FuncOp entry) {
  if (!entry.getBody().hasOneBlock() || entry.getNumResults() != 0)
    return false;
  WalkResult shares = entry.walk([](lwk::ShareOp share) -> WalkResult {
    return success(llvm::all_of(share->getUsers(), [&](Operation *user) {
      return takesRange(user, share);
    }));
  });
  return !shares.wasInterrupted();
}

namespace {
struct InsertHooksPass : lanewise::impl::InsertHooksPassBase<InsertHooksPass> {
  void runOnOperation() override {
    CodegenOptions options = CodegenOptions::lookup(getOperation());
    if (!options.threads && !options.profile)
      return;
    auto entries = llvm::filter_to_vector(
        getOperation().getOps<func::FuncOp>(),
        [](func::FuncOp function) { return function.isPublic(); });
    if (entries.size() != 1 || !isLowered(entries.front())) {
      getOperation().emitError(
          "needs one public function with its C signature");
      return signalPassFailure();
    }
    func::FuncOp entry = entries.front();
    HookInserter inserter(entry);
    for (func::CallOp call : getCalls(entry)) {
      if (options.profile)
        inserter.addEvents(call);
      if (lwk::ShareOp share = getShare(call))
        inserter.runInParallel(call, share);
    }
    entry.walk([](lwk::ShareOp share) { share.erase(); });
  }
};
} // namespace
