//===- Sampler.cpp - Finds each block's speed from samples ----------------===//

#include "Sampler.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <map>

using namespace llvm;

namespace lanewise {

using Window = Sampler::Window;

/// The instructions in a window. A prime avoids falling in step with a loop.
static constexpr uint64_t windowLength = 1499;
/// This many of a window's last instructions also run before it, to fill the
/// pipeline. Using its first ones for that would always leave the same part of
/// a long loop untimed.
static constexpr size_t leadIn = 200;
static constexpr size_t mostWindows = 1024;
/// About this many windows are scheduled for a call, and at least one of each
/// kind.
static constexpr double samplesPerCall = 40;
static constexpr size_t mostSamplesPerKind = 12;

void Sampler::startWindow() {
  if (position == 0 && windows.size() == mostWindows) {
    for (size_t i = 0; i < mostWindows / 2; ++i)
      std::swap(windows[i], windows[2 * i + random() % 2]);
    windows.resize(mostWindows / 2);
    period *= 2;
  }
  if (position == 0)
    drawn = random() % period;
  isKept = position == drawn;
  if (isKept)
    windows.emplace_back();
  position = (position + 1) % period;
  leftInWindow = windowLength;
}

void Sampler::add(const CodeBlock &block) {
  if (leftInWindow == 0)
    startWindow();
  if (isKept)
    windows.back().push_back(&block);
  instructions += block.words.size();
  leftInWindow -= std::min<uint64_t>(leftInWindow, block.words.size());
}

bool Sampler::isShort(size_t parts) const {
  return instructions <= std::max(samplesPerCall / parts, 4.0) * windowLength;
}

/// Adds each block `weight` times, timed after a lead-in of `filling`.
static Error tally(const Window &window, Pipeline &pipeline, size_t filling,
                   double weight, BlockTallies &tallies) {
  std::vector<uint32_t> words;
  for (const CodeBlock *block : window)
    append_range(words, block->words);
  if (words.empty())
    return Error::success();
  std::vector<uint32_t> lead = ArrayRef(words).take_back(filling).vec();
  words.insert(words.begin(), lead.begin(), lead.end());
  Expected<std::vector<double>> times = pipeline.schedule(words);
  if (!times)
    return times.takeError();
  times->insert(times->begin(), 0);

  size_t end = lead.size();
  for (const CodeBlock *block : window) {
    size_t begin = std::exchange(end, end + block->words.size());
    for (Tally *sum : {&tallies.blocks[block->number], &tallies.parts.back()}) {
      sum->cycles += weight * ((*times)[end] - (*times)[begin]);
      sum->instructions += weight * (end - begin);
    }
  }
  return Error::success();
}

Error Sampler::scheduleWhole(Pipeline &pipeline, BlockTallies &tallies) const {
  Window whole;
  for (const Window &window : windows)
    append_range(whole, window);
  tallies.parts.emplace_back();
  return tally(whole, pipeline, /*filling=*/0, /*weight=*/1, tallies);
}

/// A window's kind is the set of blocks that each have over a sixth of its
/// instructions, or else the block that has most. A window that is little
/// longer than its lead-in has no kind.
static std::vector<uint32_t> getKind(const Window &window) {
  constexpr size_t mostMainBlocks = 6;
  std::map<uint32_t, size_t> sizes;
  size_t total = 0;
  for (const CodeBlock *block : window) {
    sizes[block->number] += block->words.size();
    total += block->words.size();
  }
  std::vector<uint32_t> kind;
  if (total <= 2 * leadIn)
    return kind;
  for (auto [number, size] : sizes)
    if (size > total / mostMainBlocks)
      kind.push_back(number);
  if (kind.empty())
    kind.push_back(max_element(sizes, less_second())->first);
  return kind;
}

Error Sampler::scheduleSamples(Pipeline &pipeline, uint64_t callInstructions,
                               BlockTallies &tallies) const {
  std::map<std::vector<uint32_t>, std::vector<const Window *>> kinds;
  for (const Window &window : windows)
    if (std::vector<uint32_t> kind = getKind(window); !kind.empty())
      kinds[kind].push_back(&window);

  tallies.parts.emplace_back();
  double samplesPerWindow =
      samplesPerCall * instructions / callInstructions / windows.size();
  for (const std::vector<const Window *> &alike : make_second_range(kinds)) {
    size_t count = std::min({size_t(std::ceil(samplesPerWindow * alike.size())),
                             alike.size(), mostSamplesPerKind});
    double weight = double(period) * alike.size() / count;
    for (size_t i = 0; i < count; ++i)
      if (Error error = tally(*alike[(2 * i + 1) * alike.size() / (2 * count)],
                              pipeline, leadIn, weight, tallies))
        return error;
  }
  return Error::success();
}

} // namespace lanewise
