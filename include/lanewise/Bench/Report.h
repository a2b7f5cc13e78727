//===- Report.h - Where a model's time and memory go ------------*- C++ -*-===//

#ifndef LANEWISE_BENCH_REPORT_H
#define LANEWISE_BENCH_REPORT_H

#include "lanewise/Bench/CycleModel.h"
#include "lanewise/Bench/Limit.h"
#include "lanewise/Driver/SourceIndex.h"

#include <optional>

namespace lanewise {

/// A time in seconds. A modelled one has no spread.
struct Duration {
  double median = 0;
  double fastest = 0, lowerQuartile = 0, upperQuartile = 0;
};

struct Cost {
  Duration time;
  /// Zero if the time was measured.
  ModelledCycles modelled;
  /// Each counts an element once in a call of a kernel, however often the
  /// loops return to it.
  uint64_t bytesRead = 0, bytesWritten = 0;
};

/// One place that calls a kernel. Those that share code have one `function`.
struct KernelReport {
  std::string function;
  std::vector<SourceOp> sources;
  std::string arithmetic;
  /// Of all its calls in one run of the model.
  Cost cost;
  uint64_t calls = 1;

  /// "conv+clamp, add"
  std::string listOps() const;
  std::string listNames() const;
  /// Whether its calls, as for strips, together make one pass over its tensors.
  bool runsInParts = false;
  Demand demand;
  /// Zero if the time was measured.
  Limit limit;
};

/// A place in the workspace, in use from one kernel to another, inclusive.
struct WorkspaceBuffer {
  uint64_t offset = 0, bytes = 0;
  size_t firstKernel = 0, lastKernel = 0;
};

struct Report {
  struct ModelledCore {
    std::string name;
    double gigahertz;
    /// The board that was modelled. Its core may only resemble `name`.
    const Board *board;
  };

  std::string model, target, cpu;
  bool fast = false;
  /// If this is not set, the times were measured over `runs` runs.
  std::optional<ModelledCore> core;
  uint64_t runs = 0;

  std::vector<KernelReport> kernels;
  Cost total;
  std::vector<WorkspaceBuffer> buffers;
  uint64_t workspaceBytes = 0, constantBytes = 0, codeBytes = 0;

  /// A sentence on where the times come from.
  std::string describeMethod() const;
  /// A sentence on the workspace, the constants and the code.
  std::string describeSizes() const;
  /// The percentage of all kernels' time.
  double getShare(const KernelReport &kernel) const;
  /// The cells of a heading, of each kernel, and of the total, all printable.
  /// The last `textColumns` of each row are text, and the rest are figures.
  std::vector<std::vector<std::string>> tabulate() const;
  static constexpr size_t textColumns = 3;
  /// The figures that every report has. A modelled one has more.
  static constexpr size_t numberColumns = 6;

  /// The limit of the whole model. It leaves out what passes between kernels,
  /// which need not be stored.
  Limit limit;
};

/// "1.25 ms"
std::string formatSeconds(double seconds);
/// "12.5 KiB"
std::string formatBytes(uint64_t bytes);

void printTable(const Report &report, llvm::raw_ostream &out);
void printJSON(const Report &report, llvm::raw_ostream &out);
/// One page that needs no other file, and no script.
void printHTML(const Report &report, llvm::raw_ostream &out);

} // namespace lanewise

#endif // LANEWISE_BENCH_REPORT_H
