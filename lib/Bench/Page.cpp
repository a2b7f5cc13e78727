//===- Page.cpp - A report as a web page ----------------------------------===//

#include "lanewise/Bench/Report.h"
#include "lanewise/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace lanewise {

static constexpr StringLiteral head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72em; margin: 2em auto;
       padding: 0 1em; }
h1 { font-size: 1.5em; overflow-wrap: anywhere; }
h2 { font-size: 1.15em; margin: 1.6em 0 .3em; }
svg { width: 100%; font-size: 12px; }
text { fill: currentColor; }
line { stroke: #8885; }
rect { fill: #3573b9; stroke: Canvas; stroke-width: .6; }
rect:hover { fill: #e08a1e; }
#workspace rect:not(:hover) { fill: #4f9d69; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-size: 13px; }
th, td { padding: .2em .6em; text-align: left; vertical-align: top;
         border-bottom: 1px solid #8884; }
.number { text-align: right; white-space: nowrap;
          font-variant-numeric: tabular-nums; }
td:last-child { overflow-wrap: anywhere; min-width: 14em; width: 35%; }
tr:last-child { font-weight: bold; }
tr:target { background: #e08a1e44; }
</style>
)";

static std::string escape(StringRef text) {
  std::string escaped;
  raw_string_ostream out(escaped);
  printHTMLEscaped(makePrintable(text), out);
  return escaped;
}

namespace {

/// An SVG plot of boxes, with both axes from zero. It ends with its lifetime.
class Plot {
public:
  Plot(raw_ostream &out, StringRef id, double xEnd, double yEnd,
       function_ref<std::string(double)> formatY)
      : out(out), xEnd(xEnd), yEnd(yEnd) {
    out << formatv("<svg id='{0}' viewBox='0 0 {1} {2}'>\n", id,
                   left + width + margin, top + height + margin);
    for (double fraction : {0.0, 0.25, 0.5, 0.75, 1.0})
      out << formatv("<line x1='{0}' x2='{1}' y1='{2}' y2='{2}'/><text x='{3}' "
                     "y='{2}' dy='4' text-anchor='end'>{4}</text>\n",
                     left, left + width, toY(yEnd * fraction), left - 8,
                     formatY(yEnd * fraction));
  }
  ~Plot() { out << "</svg>\n"; }

  void addLabel(double x, StringRef text) {
    out << formatv("<text x='{0}' y='{1}' text-anchor='middle'>{2}</text>\n",
                   toX(x), top + height + 18, text);
  }

  /// The box links to the row of `kernel`.
  void addBox(double x0, double x1, double y0, double y1, size_t kernel,
              StringRef tooltip) {
    out << formatv("<a href='#k{0}'><rect x='{1}' y='{2}' width='{3}' "
                   "height='{4}'><title>{5}</title></rect></a>\n",
                   kernel, toX(x0), toY(y1), std::max(toX(x1) - toX(x0), 1.5),
                   std::max(toY(y0) - toY(y1), 1.5), escape(tooltip));
  }

private:
  static constexpr int left = 76, top = 10, width = 1030, height = 200,
                       margin = 34;

  double toX(double x) const { return left + (xEnd ? width * x / xEnd : 0); }
  double toY(double y) const {
    return top + height - (yEnd ? height * y / yEnd : 0);
  }

  raw_ostream &out;
  double xEnd, yEnd;
};

} // namespace

static void plotTimes(const Report &report, raw_ostream &out) {
  constexpr size_t mostLabels = 32;
  double longest = 0;
  for (const KernelReport &kernel : report.kernels)
    longest = std::max(longest, kernel.cost.time.median);
  size_t count = report.kernels.size();
  Plot plot(out, "times", count, longest, formatSeconds);
  for (auto [index, kernel] : enumerate(report.kernels)) {
    double seconds = kernel.cost.time.median;
    plot.addBox(index + 0.1, index + 0.9, 0, seconds, index,
                formatv("#{0} {1}: {2}", index, kernel.listOps(),
                        formatSeconds(seconds))
                    .str());
    if (index % divideCeil(count, mostLabels) == 0)
      plot.addLabel(index + 0.5, std::to_string(index));
  }
}

static void plotWorkspace(const Report &report, raw_ostream &out) {
  constexpr int intervals = 8;
  std::vector<double> starts = {0};
  for (const KernelReport &kernel : report.kernels)
    starts.push_back(starts.back() + kernel.cost.time.median);
  Plot plot(out, "workspace", starts.back(), report.workspaceBytes,
            [](double bytes) { return formatBytes(bytes); });
  for (int tick = 0; tick <= intervals; ++tick) {
    double seconds = starts.back() * tick / intervals;
    plot.addLabel(seconds, formatSeconds(seconds));
  }
  for (const auto &[offset, bytes, first, last] : report.buffers)
    plot.addBox(starts[first], starts[last + 1], offset, offset + bytes, first,
                formatv("{0} at offset {1}, from kernel {2} to {3}",
                        formatBytes(bytes), offset, first, last)
                    .str());
}

static void printKernels(const Report &report, raw_ostream &out) {
  out << "<div class='scroll'><table>\n";
  for (auto [index, row] : enumerate(report.tabulate())) {
    StringRef tag = index ? "td" : "th";
    out << (index ? "<tr id='k" + row.front() + "'>" : "<tr>");
    for (auto [column, cell] : enumerate(row))
      out << formatv(
          "<{0}{1}>{2}</{0}>", tag,
          column + Report::textColumns < row.size() ? " class='number'" : "",
          escape(cell));
    out << "</tr>\n";
  }
  out << "</table></div>\n";
}

void printHTML(const Report &report, raw_ostream &out) {
  out << head
      << formatv("<title>{0}</title>\n<h1>{0}</h1>\n"
                 "<p><b>{1} per run.</b> {2}<br>{3}</p>\n",
                 escape(report.model), formatSeconds(report.total.time.median),
                 report.describeSizes(), escape(report.describeMethod()));
  out << "<h2>Time per kernel</h2>\n";
  plotTimes(report, out);
  out << "<h2>Workspace over time</h2>\n";
  if (report.buffers.empty()) {
    out << "<p>This model needs no workspace.</p>\n";
  } else {
    out << "<p>Each box is an intermediate tensor: where it lies, and how long "
           "it lives.</p>\n";
    plotWorkspace(report, out);
  }
  out << "<h2>Kernels</h2>\n";
  printKernels(report, out);
  out << "</html>\n";
}

} // namespace lanewise
