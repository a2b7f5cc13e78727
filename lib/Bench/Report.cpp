//===- Report.cpp - A report as a table and as JSON -----------------------===//

#include "lanewise/Bench/Report.h"

#include "lanewise/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace lanewise {

/// Three digits, in the largest unit that leaves one before the point.
static std::string formatInUnits(double amount, double step,
                                 ArrayRef<StringRef> units) {
  while (amount >= step && units.size() > 1) {
    amount /= step;
    units = units.drop_front();
  }
  int decimals = amount == 0 || amount >= 100 ? 0 : amount >= 10 ? 1 : 2;
  return formatv("{0} {1}", format("%.*f", decimals, amount), units.front());
}

std::string formatSeconds(double seconds) {
  return formatInUnits(seconds * 1e9, 1000, {"ns", "us", "ms", "s"});
}

std::string formatBytes(uint64_t bytes) {
  if (bytes < 1024)
    return std::to_string(bytes) + " B";
  return formatInUnits(bytes / 1024.0, 1024, {"KiB", "MiB", "GiB"});
}

std::string KernelReport::listOps() const {
  // A kernel without a source op is a copy that the compiler added, such as of
  // the rows that one strip leaves for the next.
  if (sources.empty())
    return "copy";
  // One source op, such as a detector's post-processing, can be dozens of ours.
  constexpr size_t maxOps = 8;
  return join(map_range(sources,
                        [](const SourceOp &op) {
                          return join(ArrayRef(op.ops).take_front(maxOps),
                                      "+") +
                                 (op.ops.size() > maxOps ? "+..." : "");
                        }),
              ", ");
}

std::string KernelReport::listNames() const {
  return join(
      map_range(sources,
                [](const SourceOp &op) { return makePrintable(op.name); }),
      ", ");
}

std::string Report::describeMethod() const {
  std::string code =
      formatv("{0} code for {1} ({2})", fast ? "Fast" : "Exact", target, cpu);
  if (!core)
    return formatv("{0}, measured: medians of {1} runs, give or take half of "
                   "the range between their quartiles.",
                   code, runs);
  const Board &board = *core->board;
  std::string method =
      formatv("{0}, modelled on {1} at {2} GHz with the memory of the {3}.",
              code, board.core, format("%g", core->gigahertz), board.name);
  if (board.core != core->name)
    method += formatv(" That is the nearest preset to {0}.", core->name);
  if (total.modelled.sampled)
    method += " ~ is estimated from samples.";
  return method;
}

std::string Report::describeSizes() const {
  return formatv("Workspace {0}, constants {1}, code {2}.",
                 formatBytes(workspaceBytes), formatBytes(constantBytes),
                 formatBytes(codeBytes));
}

double Report::getShare(const KernelReport &kernel) const {
  double sum = 0;
  for (const KernelReport &each : kernels)
    sum += each.cost.time.median;
  return sum > 0 ? 100 * kernel.cost.time.median / sum : 0;
}

/// The levels whose traffic `ModelledCycles::bytesMoved` counts.
static ArrayRef<MemoryLevel> getOuterLevels(const Report &report) {
  if (!report.core)
    return {};
  return ArrayRef(report.core->board->levels).drop_front();
}

std::vector<std::vector<std::string>> Report::tabulate() const {
  std::vector<std::vector<std::string>> rows = {{"#", "time"}};
  if (core)
    append_values(rows.back(), "cycles", "limit", "stalled");
  else
    rows.back().push_back("spread");
  append_values(rows.back(), "share", "read", "written");
  for (const MemoryLevel &level : getOuterLevels(*this))
    rows.back().push_back(level.name.str());
  append_values(rows.back(), "ops", "arithmetic", "source");

  auto addRow = [&](const std::string &label, const Cost &cost, Limit fewest,
                    double share) {
    const auto &[time, modelled, bytesRead, bytesWritten] = cost;
    std::vector<std::string> row = {label, formatSeconds(time.median)};
    if (core) {
      row.push_back(
          formatv("{0}{1:N}", modelled.sampled ? "~" : "", modelled.cycles));
      row.push_back(formatv("{0:N}", fewest.cycles));
      row.push_back(
          formatv("{0:P0}", modelled.stalledCycles /
                                std::max(1.0, 1.0 * modelled.cycles)));
    } else {
      row.push_back(
          formatSeconds((time.upperQuartile - time.lowerQuartile) / 2));
    }
    append_values(row, formatv("{0:F1}%", share).str(), formatBytes(bytesRead),
                  formatBytes(bytesWritten));
    append_range(row, map_range(modelled.bytesMoved, formatBytes));
    rows.push_back(row);
  };
  for (auto [index, kernel] : enumerate(kernels)) {
    addRow(std::to_string(index), kernel.cost, kernel.limit, getShare(kernel));
    append_values(rows.back(), kernel.listOps(), kernel.arithmetic,
                  kernel.listNames());
  }
  addRow("all", total, limit, 100);
  rows.back().resize(rows.front().size());
  return rows;
}

void printTable(const Report &report, raw_ostream &out) {
  // Exporters join the names of whole subgraphs; the JSON has them in full.
  constexpr size_t longestName = 60;
  std::vector<std::vector<std::string>> rows = report.tabulate();
  std::vector<size_t> widths(rows.front().size());
  for (std::vector<std::string> &row : rows) {
    if (std::string &names = row.back(); names.size() > longestName)
      names = makePrintable(names.substr(0, longestName - 3)) + "...";
    for (auto [width, cell] : zip_equal(widths, row))
      width = std::max(width, cell.size());
  }

  out << makePrintable(report.model) << "\n"
      << report.describeMethod() << "\n\n";
  for (const std::vector<std::string> &row : rows) {
    std::string line;
    raw_string_ostream cells(line);
    for (auto [column, cell, width] : enumerate(row, widths))
      cells << (column + Report::textColumns < row.size()
                    ? right_justify(cell, width)
                    : left_justify(cell, width))
            << "  ";
    out << StringRef(line).rtrim() << "\n";
  }
  out << "\n" << report.describeSizes() << "\n";
}

static std::string asUTF8(StringRef text) {
  return json::isUTF8(text) ? text.str() : json::fixUTF8(text);
}

static void printCost(const Report &report, const Cost &cost, Limit limit,
                      json::OStream &json) {
  json.attribute("seconds", cost.time.median);
  if (report.core) {
    json.attribute("cycles", cost.modelled.cycles);
    json.attribute("limit_cycles", limit.cycles);
    json.attribute("limited_by", limit.cause);
    json.attribute("stalled_cycles", cost.modelled.stalledCycles);
    json.attributeObject("bytes_moved", [&] {
      for (auto [level, bytes] :
           zip(getOuterLevels(report), cost.modelled.bytesMoved))
        json.attribute(level.name, bytes);
    });
    json.attribute("instructions", cost.modelled.instructions);
    json.attribute("sampled", cost.modelled.sampled);
  } else {
    json.attribute("fastest_seconds", cost.time.fastest);
    json.attribute("lower_quartile_seconds", cost.time.lowerQuartile);
    json.attribute("upper_quartile_seconds", cost.time.upperQuartile);
  }
  json.attribute("bytes_read", cost.bytesRead);
  json.attribute("bytes_written", cost.bytesWritten);
}

static void printKernel(const Report &report, const KernelReport &kernel,
                        json::OStream &json) {
  json.attribute("function", kernel.function);
  json.attributeArray("sources", [&] {
    for (const SourceOp &source : kernel.sources)
      json.value(
          json::Object{{"name", asUTF8(source.name)}, {"ops", source.ops}});
  });
  json.attribute("arithmetic", kernel.arithmetic);
  json.attribute("calls", kernel.calls);
  printCost(report, kernel.cost, kernel.limit, json);
}

void printJSON(const Report &report, raw_ostream &out) {
  json::OStream json(out, /*IndentSize=*/2);
  json.object([&] {
    json.attribute("model", asUTF8(report.model));
    json.attribute("target", report.target);
    json.attribute("cpu", report.cpu);
    json.attribute("numerics", report.fast ? "fast" : "exact");
    json.attribute("method", report.core ? "modelled" : "measured");
    if (report.core) {
      json.attribute("core", report.core->name);
      json.attribute("ghz", report.core->gigahertz);
      json.attribute("board", *report.core->board);
    } else {
      json.attribute("runs", report.runs);
    }
    json.attribute("workspace_bytes", report.workspaceBytes);
    json.attribute("constant_bytes", report.constantBytes);
    json.attribute("code_bytes", report.codeBytes);
    json.attributeObject(
        "total", [&] { printCost(report, report.total, report.limit, json); });
    json.attributeArray("kernels", [&] {
      for (const KernelReport &kernel : report.kernels)
        json.object([&] { printKernel(report, kernel, json); });
    });
    json.attributeArray("workspace", [&] {
      for (const WorkspaceBuffer &buffer : report.buffers)
        json.value(json::Object{{"offset", buffer.offset},
                                {"bytes", buffer.bytes},
                                {"first_kernel", buffer.firstKernel},
                                {"last_kernel", buffer.lastKernel}});
    });
  });
  out << "\n";
}

} // namespace lanewise
