//===- InOrderPipeline.cpp - The Cortex-A53 and A55 -----------------------===//
//
// LLVM's models of these cores miss their issue rules. Two instructions may
// issue in a cycle, in order, once their operands are ready. The vector unit
// has two 64-bit halves, and a 128-bit instruction needs both and must come
// first in its cycle. Loads take 8 bytes a cycle, so `ldr q` holds up all else
// for two.
//
// Latencies and throughputs are those of Arm's Cortex-A55 Software Optimization
// Guide. ocxtal/insn_bench_aarch64 measured nearly the same on a Cortex-A53,
// but for `fmla`. Which pairs issue together is from ncnn's notes on dual
// issue, and from SLOTHY's model of the A55.
//
//===----------------------------------------------------------------------===//

#include "Pipeline.h"
#include "lanewise/Bench/InstructionSet.h"

#include "llvm/Support/Regex.h"

#include <unordered_map>

using namespace llvm;

namespace lanewise {

namespace {

/// Two instructions of one kind do not issue together. The last three kinds
/// also hand a running sum to the next of their kind early.
enum class Kind { Other, Load, Store, Branch, Multiply, Dot, Mla, Fmla };

/// How an instruction issues.
struct Issue {
  struct Result {
    unsigned number;
    int latency;
  };

  SmallVector<unsigned> reads;
  SmallVector<Result, 2> results;
  /// The register that it adds to, and by how many cycles it can have that
  /// early from an instruction of its own kind.
  std::optional<unsigned> accumulator;
  int forwarding = 0;
  Kind kind = Kind::Other;
  int cycles = 1;
  /// The halves of the vector unit that it takes.
  int halves = 0;
  bool mustComeFirst = false;
  int dividerCycles = 0;

  bool pairsAfter(const Issue &first) const {
    return !mustComeFirst && cycles == 1 && first.halves + halves <= 2 &&
           (kind == Kind::Other || kind != first.kind);
  }
};

class InOrderPipeline : public Pipeline {
public:
  explicit InOrderPipeline(const Board &board)
      : isA53(board.pipeline == Board::Pipeline::CortexA53) {}

  Expected<std::vector<double>> schedule(ArrayRef<uint32_t> words) override;

private:
  /// Whether `pattern` matches all of `mnemonic`.
  bool matches(StringRef mnemonic, StringRef pattern);
  Issue describeAccess(const Instruction &instruction) const;
  /// Returns the latency.
  int describeVector(const Instruction &instruction, Issue &issue);
  Issue describe(const Instruction &instruction);

  bool isA53;
  InstructionSet set;
  StringMap<Regex> patterns;
  std::unordered_map<uint32_t, Issue> described;
};

struct VectorTiming {
  StringLiteral mnemonics;
  int latency, cycles;
};

} // namespace

/// The condition flags are followed like one more register.
static constexpr unsigned flags = NamedRegister::count;

/// The first row that matches counts.
static constexpr VectorTiming vectorTimings[] = {
    {"and|bic|eor|mvn|orn|orr|movi|mvni|mov|fmov", 1, 1},
    {"add|sub|neg|[su]r?h(add|sub)|f?cm(eq|g.|h.|l.)|[su](max|min)p?", 2, 1},
    {"b(if|it|sl)|clz|cnt|shl|s[lr]i|[su]sh[rl]|(shrn|xtn|[su]?shll)2?", 2, 1},
    {"dup|ext|rev[0-9]+|(trn|uzp|zip)[12]", 2, 1},
    {"abs|addp|addv|[su]add(lp|lv)|[su]q(add|sub)|[su]abd(l2?)?", 3, 1},
    {"[su](add|sub)[lw]2?|(add|sub)hn2?|[su]sra|[su]rsh[rl]", 3, 1},
    {"(r|[su]q)shrn2?|cmtst", 3, 1},
    {"[su]aba(l2?)?|r(add|sub)hn2?|[su]adalp|[su]rsra", 4, 2},
    {".*", 4, 1}};

static constexpr StringLiteral
    branches = R"(b|br|b\..+|[ct]bn?z)",
    withoutResult = "f?c?cm[pn]e?|tst|dc|msr",
    readingResult = "f?ml[as]|.*ml[as][lh]2?|[su]+(dot|mmla)|"
                    "[su](adalp|abal?2?|r?sra)|"
                    "s[lr]i|tbx|movk|b(if|it|sl|fi|fxil)",
    settingFlags = "(add|sub|and|bic|neg|adc|sbc)s|c?cm[pn]|tst|fc?cmpe?",
    readingFlags = R"(b\..+|f?c(sel|cm[pn])|cs(inc|inv|neg|etm?)|cin[cv]|cneg|)"
                   "(adc|sbc)s?";

bool InOrderPipeline::matches(StringRef mnemonic, StringRef pattern) {
  auto [entry, isNew] = patterns.try_emplace(pattern);
  if (isNew)
    entry->second = Regex(("^(" + pattern + ")$").str());
  return entry->second.match(mnemonic);
}

/// The zero register is left out, since nothing waits for it.
static SmallVector<NamedRegister> findOperands(StringRef text) {
  SmallVector<NamedRegister> named = findRegisters(text);
  erase_if(named, [](NamedRegister operand) {
    return operand.number == NamedRegister::zero;
  });
  return named;
}

Issue InOrderPipeline::describeAccess(const Instruction &instruction) const {
  auto [data, address] = instruction.splitAtAddress();
  SmallVector<NamedRegister> moved = findOperands(data);
  bool isLoad = instruction.isLoad();
  Issue issue;
  issue.kind = instruction.isStore() && !isA53 ? Kind::Store : Kind::Load;

  // A single element takes a word's share of the path.
  unsigned bytes = 0;
  for (NamedRegister each : moved)
    bytes += instruction.isReplicatingLoad() ? 4 : std::max(each.bytes, 4U);
  issue.cycles = std::max<int>(divideCeil(bytes, isLoad ? 8 : 16), 1);
  // Interleaving three or four registers of small elements takes one more.
  if (is_contained({"ld3", "ld4", "st3", "st4"}, instruction.mnemonic) &&
      moved.front().bytes == 16 &&
      moved.front().elementBytes <= (isLoad ? 2 : 4))
    ++issue.cycles;

  bool isVector = any_of(moved, std::mem_fn(&NamedRegister::isVector));
  if (isVector) {
    issue.mustComeFirst = bytes > 8;
    issue.halves = issue.mustComeFirst ? 2 : isA53 ? 1 : 0;
  }
  for (NamedRegister each : findOperands(address))
    issue.reads.push_back(each.number);
  if (address.contains("]!") || address.contains("],"))
    issue.results.push_back({issue.reads.front(), issue.cycles});
  for (NamedRegister each : moved) {
    if (isLoad)
      issue.results.push_back({each.number, issue.cycles + (isVector ? 2 : 1)});
    else
      issue.reads.push_back(each.number);
  }
  return issue;
}

int InOrderPipeline::describeVector(const Instruction &instruction,
                                    Issue &issue) {
  StringRef name = instruction.mnemonic;
  SmallVector<NamedRegister> named = findOperands(instruction.operands);
  const VectorTiming &timing =
      *find_if(vectorTimings, [&](const VectorTiming &row) {
        return matches(name, row.mnemonics);
      });
  issue.cycles = timing.cycles;
  // An instruction that narrows takes one half, in any form.
  issue.mustComeFirst =
      any_of(named, [](NamedRegister each) { return each.bytes == 16; }) &&
      !matches(name, ".*(xtu?n|shru?n)2?");
  issue.halves = issue.mustComeFirst ? 2 : 1;

  if (name == "mov" && StringRef(instruction.operands).contains('[')) {
    // The A55 moves between a lane and a general register beside the unit.
    if (isA53 || all_of(named, std::mem_fn(&NamedRegister::isVector)))
      issue.halves = 1;
    else
      issue.halves = 0;
    return 2;
  }
  if (name == "tbl" || name == "tbx") {
    int tables = named.size() - 2;
    issue.cycles = name == "tbx" ? tables + 1 : tables;
    return issue.cycles + 1;
  }
  if (name == "fdiv" || name == "fsqrt") {
    issue.dividerCycles = named.front().elementBytes == 8 ? 19 : 10;
    return issue.dividerCycles + 3;
  }
  if (matches(name, "ml[as]|[su]ml[as]l2?|[su]+(dot|mmla)")) {
    issue.kind =
        name.ends_with("dot") || name.ends_with("mmla") ? Kind::Dot : Kind::Mla;
    issue.forwarding = 3;
  } else if (isA53 && matches(name, "fml[as]|fn?m(add|sub)")) {
    issue.kind = Kind::Fmla;
    issue.forwarding = 4;
    return 8;
  }
  return timing.latency;
}

Issue InOrderPipeline::describe(const Instruction &instruction) {
  if (instruction.isLoad() || instruction.isStore() || instruction.isPrefetch())
    return describeAccess(instruction);

  StringRef name = instruction.mnemonic, operands = instruction.operands;
  SmallVector<NamedRegister> named = findOperands(operands);
  Issue issue;
  int latency = matches(operands, ".*(lsl|lsr|asr|xt[bhw]) .*") ? 2 : 1;
  if (matches(name, branches)) {
    issue.kind = Kind::Branch;
  } else if (any_of(named, std::mem_fn(&NamedRegister::isVector))) {
    latency = describeVector(instruction, issue);
  } else if (matches(name, "[su]?m(ul|add|sub|neg)[lh]?")) {
    issue.kind = Kind::Multiply;
    latency = 4;
  } else if (name == "sdiv" || name == "udiv") {
    latency = issue.dividerCycles = 8;
  }

  bool hasResult = !named.empty() && issue.kind != Kind::Branch &&
                   !matches(name, withoutResult) &&
                   !operands.drop_front().starts_with("zr");
  if (hasResult) {
    issue.results.push_back({named.front().number, latency});
    if (matches(name, readingResult))
      issue.accumulator = named.front().number;
  }
  for (NamedRegister each : drop_begin(named, hasResult ? 1 : 0))
    issue.reads.push_back(each.number);
  if (matches(name, readingFlags))
    issue.reads.push_back(flags);
  // A branch may pair with the integer comparison before it.
  if (matches(name, settingFlags))
    issue.results.push_back({flags, name.starts_with("f") ? 1 : 0});
  return issue;
}

Expected<std::vector<double>>
InOrderPipeline::schedule(ArrayRef<uint32_t> words) {
  std::array<int64_t, flags + 1> ready = {};
  std::array<Kind, flags + 1> writer = {};
  int64_t now = -1, dividerFree = 0;
  // What has issued in this cycle, if there is room for a second instruction.
  const Issue *alone = nullptr;
  std::vector<double> times;
  for (uint32_t word : words) {
    auto [entry, isNew] = described.try_emplace(word);
    if (isNew) {
      Expected<Instruction> instruction = set.decode(word);
      if (!instruction)
        return instruction.takeError();
      entry->second = describe(*instruction);
    }
    const Issue &issue = entry->second;

    int64_t start = issue.dividerCycles ? dividerFree : 0;
    for (unsigned number : issue.reads)
      start = std::max(start, ready[number]);
    if (std::optional<unsigned> sum = issue.accumulator) {
      int early = writer[*sum] == issue.kind ? issue.forwarding : 0;
      start = std::max(start, ready[*sum] - early);
    }
    if (alone && start <= now && issue.pairsAfter(*alone)) {
      start = now;
      alone = nullptr;
    } else {
      start = std::max(start, now + 1);
      now = start + issue.cycles - 1;
      alone = &issue;
    }

    for (auto [number, latency] : issue.results) {
      ready[number] = std::max(ready[number], start + latency);
      writer[number] = issue.kind;
    }
    if (issue.dividerCycles)
      dividerFree = start + issue.dividerCycles;
    times.push_back(now + 1);
  }
  return times;
}

std::unique_ptr<Pipeline> createInOrderPipeline(const Board &board) {
  return std::make_unique<InOrderPipeline>(board);
}

} // namespace lanewise
