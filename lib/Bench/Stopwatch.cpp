//===- Stopwatch.cpp - Times each kernel on this machine ------------------===//

#include "Stopwatch.h"

#include "Kernels.h"
#include "lanewise/Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <chrono>
#include <sys/mman.h>

using namespace mlir;

namespace lanewise {

using Clock = std::chrono::steady_clock;

/// The first run, which faults the pages in, is not counted.
static constexpr size_t warmUpRuns = 1, fewestRuns = warmUpRuns + 7,
                        mostRuns = warmUpRuns + 2000;
static constexpr std::chrono::milliseconds timeLimit(500);

struct Stopwatch::Readings {
  /// What one kernel has taken in one run.
  struct Tally {
    Clock::duration time;
    uint64_t calls;
  };

  size_t kernelCount;
  /// For each run, one for each kernel. They follow this struct.
  Tally *tallies;
  size_t runs = 0;
  Tally *running = nullptr;
  Clock::time_point start, last;

  void stopKernel() {
    Clock::time_point before = std::exchange(last, Clock::now());
    if (running)
      running->time += last - before;
  }

  /// Generated code calls these two.
  static int32_t startKernel(Readings *self, int32_t kernel) {
    self->stopKernel();
    self->running =
        self->tallies + (self->runs - 1) * self->kernelCount + kernel;
    ++self->running->calls;
    return 0;
  }
  /// Says whether there is to be another run.
  static int32_t startRun(Readings *self, int32_t) {
    self->stopKernel();
    self->running = nullptr;
    if (self->runs == 0)
      self->start = self->last;
    bool goesOn =
        self->runs < fewestRuns ||
        (self->runs < mostRuns && self->last - self->start < timeLimit);
    if (goesOn)
      ++self->runs;
    return goesOn;
  }

  /// The time of the kernels from `first` up to `end`, over all runs.
  Duration summarize(size_t first, size_t end) const {
    std::vector<double> seconds;
    for (size_t run = warmUpRuns; run < runs; ++run) {
      Clock::duration time{};
      for (size_t kernel = first; kernel < end; ++kernel)
        time += tallies[run * kernelCount + kernel].time;
      seconds.push_back(std::chrono::duration<double>(time).count());
    }
    llvm::sort(seconds);
    size_t size = seconds.size();
    return {seconds[size / 2], seconds[0], seconds[size / 4],
            seconds[3 * size / 4]};
  }
};

llvm::Expected<Stopwatch> Stopwatch::create(size_t kernelCount) {
  size_t bytes =
      sizeof(Readings) + mostRuns * kernelCount * sizeof(Readings::Tally);
  void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return llvm::createStringError("cannot map memory for the timings: " +
                                   llvm::errnoAsErrorCode().message());
  auto *readings = new (memory) Readings{kernelCount};
  readings->tallies = reinterpret_cast<Readings::Tally *>(readings + 1);
  return Stopwatch(std::shared_ptr<Readings>(
      readings, [bytes](Readings *mapped) { munmap(mapped, bytes); }));
}

void Stopwatch::instrument(func::FuncOp entry) const {
  entry.getContext()->loadDialect<LLVM::LLVMDialect, scf::SCFDialect>();
  auto builder =
      ImplicitLocOpBuilder::atBlockTerminator(entry.getLoc(), &entry.front());
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  Type word = builder.getI32Type();
  // By address, so that the object needs no symbol.
  auto getAddress = [&](auto *object) -> Value {
    Value address = LLVM::ConstantOp::create(
        builder, builder.getI64Type(), reinterpret_cast<intptr_t>(object));
    return LLVM::IntToPtrOp::create(builder, pointer, address);
  };
  auto callBack = [&](auto *function, int32_t argument) {
    SmallVector<Value> operands = {
        getAddress(function), getAddress(readings.get()),
        LLVM::ConstantOp::create(builder, word, argument)};
    return LLVM::CallOp::create(
               builder, LLVM::LLVMFunctionType::get(word, {pointer, word}),
               operands)
        .getResult();
  };

  auto loop = scf::WhileOp::create(builder, TypeRange(), ValueRange());
  builder.createBlock(&loop.getBefore());
  Value goOn = LLVM::TruncOp::create(builder, builder.getI1Type(),
                                     callBack(&Readings::startRun, 0));
  scf::ConditionOp::create(builder, goOn, ValueRange());
  builder.createBlock(&loop.getAfter());
  Operation *yield = scf::YieldOp::create(builder);

  // The calls move into the loop, with any loops and branches around them. So
  // does what reads their results, and what depends on that.
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(entry.front().begin(), loop->getIterator()))) {
    WalkResult found = op.walk([&](Operation *inner) {
      bool follows = llvm::any_of(inner->getOperands(), [&](Value operand) {
        return loop.getAfter().isAncestor(operand.getParentRegion());
      });
      return follows || isa<func::CallOp, lwk::ReadOp>(inner)
                 ? WalkResult::interrupt()
                 : WalkResult::advance();
    });
    if (found.wasInterrupted())
      op.moveBefore(yield);
  }
  for (auto [index, call] : llvm::enumerate(getKernelCalls(entry))) {
    builder.setInsertionPoint(call);
    callBack(&Readings::startKernel, index);
  }
}

void Stopwatch::read(Report &report) const {
  report.runs = readings->runs - warmUpRuns;
  for (auto [index, kernel] : llvm::enumerate(report.kernels)) {
    kernel.cost.time = readings->summarize(index, index + 1);
    kernel.calls = readings->tallies[index].calls;
  }
  report.total.time = readings->summarize(0, readings->kernelCount);
}

} // namespace lanewise
