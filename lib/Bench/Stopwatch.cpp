//===- Stopwatch.cpp - Times each kernel on this machine ------------------===//

#include "Stopwatch.h"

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
  size_t kernelCount;
  /// One before each kernel, and one after the last. They follow this struct.
  Clock::time_point *times;
  size_t count = 0;

  size_t getRuns() const { return (count - 1) / kernelCount; }

  /// Generated code calls this. Between two runs, it says whether to go on.
  static int32_t take(Readings *self) {
    Clock::time_point now = self->times[self->count++] = Clock::now();
    size_t runs = self->getRuns();
    return runs < fewestRuns ||
           (runs < mostRuns && now - self->times[0] < timeLimit);
  }

  /// The time from the start of kernel `first` to that of `end`, over all runs.
  Duration summarize(size_t first, size_t end) const {
    std::vector<double> seconds;
    for (size_t run = warmUpRuns; run < getRuns(); ++run) {
      const Clock::time_point *marks = times + run * kernelCount;
      seconds.push_back(
          std::chrono::duration<double>(marks[end] - marks[first]).count());
    }
    llvm::sort(seconds);
    size_t size = seconds.size();
    return {seconds[size / 2], seconds[0], seconds[size / 4],
            seconds[3 * size / 4]};
  }
};

llvm::Expected<Stopwatch> Stopwatch::create(size_t kernelCount) {
  size_t bytes = sizeof(Readings) +
                 (mostRuns * kernelCount + 1) * sizeof(Clock::time_point);
  void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return llvm::createStringError("cannot map memory for the timings: " +
                                   llvm::errnoAsErrorCode().message());
  auto *readings = new (memory) Readings{kernelCount};
  readings->times = reinterpret_cast<Clock::time_point *>(readings + 1);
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
  SmallVector<Value> operands = {getAddress(&Readings::take),
                                 getAddress(readings.get())};
  auto takeReading = [&] {
    return LLVM::CallOp::create(
               builder, LLVM::LLVMFunctionType::get(word, pointer), operands)
        .getResult();
  };

  auto calls = llvm::to_vector(entry.getOps<func::CallOp>());
  auto loop = scf::WhileOp::create(builder, TypeRange(), ValueRange());
  builder.createBlock(&loop.getBefore());
  Value goOn =
      LLVM::TruncOp::create(builder, builder.getI1Type(), takeReading());
  scf::ConditionOp::create(builder, goOn, ValueRange());
  Block *body = builder.createBlock(&loop.getAfter());
  llvm::interleave(
      calls, [&](func::CallOp call) { call->moveBefore(body, body->end()); },
      takeReading);
  scf::YieldOp::create(builder);
}

void Stopwatch::read(Report &report) const {
  report.runs = readings->getRuns() - warmUpRuns;
  for (auto [index, kernel] : llvm::enumerate(report.kernels))
    kernel.cost.time = readings->summarize(index, index + 1);
  report.total.time = readings->summarize(0, readings->kernelCount);
}

} // namespace lanewise
