//===- CycleModel.cpp - Schedules a trace on a model of a core ------------===//

#include "lanewise/Bench/CycleModel.h"

#include "Core.h"

#include "llvm/MCA/Context.h"
#include "llvm/MCA/HWEventListener.h"
#include "llvm/MCA/InstrBuilder.h"

#include <random>
#include <unordered_map>

using namespace llvm;

namespace lanewise {

namespace {

/// The instructions to schedule. The pipeline copies each as it takes it, so
/// equal words share theirs.
class InstructionStream : public mca::SourceMgr {
public:
  explicit InstructionStream(const Core &core)
      : core(core), instruments(*core.subtarget, *core.opcodes),
        builder(*core.subtarget, *core.opcodes, *core.registers,
                core.analysis.get(), instruments, /*CallLatency=*/0) {}

  Error append(Path path) {
    for (Stretch stretch : path) {
      for (uint32_t word : stretch) {
        auto [entry, isNew] = decoded.try_emplace(word);
        if (isNew)
          if (Error error = decode(word, entry->second))
            return error;
        for (const UniqueInst &instruction : entry->second)
          sequence.push_back(instruction.get());
      }
    }
    return Error::success();
  }

  ArrayRef<UniqueInst> getInstructions() const override { return {}; }
  size_t size() const override { return sequence.size(); }
  bool hasNext() const override { return next < sequence.size(); }
  bool isEnd() const override { return !hasNext(); }
  mca::SourceRef peekNext() const override { return {next, *sequence[next]}; }
  void updateNext() override { ++next; }

private:
  Error decode(uint32_t word, std::vector<UniqueInst> &instructions) {
    Expected<std::vector<MCInst>> parts = core.decode(word);
    if (!parts)
      return parts.takeError();
    for (const MCInst &part : *parts)
      if (Error error = builder.createInstruction(part, {}).moveInto(
              instructions.emplace_back()))
        return createStringError("LLVM's model of the " +
                                 core.subtarget->getCPU() + " lacks " +
                                 core.opcodes->getName(part.getOpcode()) +
                                 ": " + toString(std::move(error)));
    return Error::success();
  }

  const Core &core;
  mca::InstrumentManager instruments;
  mca::InstrBuilder builder;
  std::unordered_map<uint32_t, std::vector<UniqueInst>> decoded;
  std::vector<const mca::Instruction *> sequence;
  unsigned next = 0;
};

/// Gives each cycle to the first path that has instructions left to retire.
struct CycleCounter : mca::HWEventListener {
  void onCycleBegin() override {
    while (current + 1 < ends.size() && retired >= ends[current])
      ++current;
    ++cycles[current];
  }
  void onEvent(const mca::HWInstructionEvent &event) override {
    retired += event.Type == mca::HWInstructionEvent::Retired;
  }

  /// For each path, where it ends in the stream.
  std::vector<size_t> ends;
  std::vector<uint64_t> cycles;
  size_t current = 0, retired = 0;
};

} // namespace

/// Windows of about `size` instructions in all, one from each equal part of
/// `path`. Their places are drawn, so as not to fall in step with a loop.
static std::vector<Stretch> sample(Path path, uint64_t size) {
  constexpr uint64_t windows = 32;
  size_t part = path.size() / windows;
  if (part == 0)
    return path;
  size_t length = std::clamp<size_t>(
      double(part) * size / countInstructions(path), 1, part);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): reports must repeat.
  std::minstd_rand random;
  std::vector<Stretch> taken;
  for (uint64_t window = 0; window < windows; ++window) {
    size_t start = window * part + random() % (part - length + 1);
    append_range(taken, path.slice(start, length));
  }
  return taken;
}

static Error schedule(const Core &core, InstructionStream &stream,
                      CycleCounter &counter) {
  // Zeros leave each size as the core's model has it.
  mca::PipelineOptions options(0, 0, 0, 0, 0, 0, /*NoAlias=*/true);
  mca::CustomBehaviour behaviour(*core.subtarget, stream, *core.opcodes);
  mca::Context context(*core.registers, *core.subtarget);
  std::unique_ptr<mca::Pipeline> pipeline =
      context.createDefaultPipeline(options, stream, behaviour);
  pipeline->addEventListener(&counter);
  return pipeline->run().takeError();
}

Expected<std::vector<ModelledCycles>>
modelCycles(ArrayRef<Path> paths, StringRef coreName, uint64_t sampleSize) {
  Expected<Core> core = Core::get(coreName);
  if (!core)
    return core.takeError();
  InstructionStream stream(*core);
  CycleCounter counter;
  std::vector<ModelledCycles> results;
  std::vector<uint64_t> scheduled;
  for (Path path : paths) {
    uint64_t instructions = countInstructions(path);
    std::vector<Stretch> taken =
        instructions > sampleSize ? sample(path, sampleSize) : path.vec();
    if (Error error = stream.append(taken))
      return error;
    results.push_back({instructions, 0, taken.size() < path.size()});
    scheduled.push_back(countInstructions(taken));
    counter.ends.push_back(stream.size());
  }
  if (stream.isEnd())
    return results;

  counter.cycles.resize(paths.size());
  if (Error error = schedule(*core, stream, counter))
    return error;
  for (auto [result, cycles, count] :
       zip_equal(results, counter.cycles, scheduled))
    result.cycles =
        result.sampled ? double(cycles) * result.instructions / count : cycles;
  return results;
}

} // namespace lanewise
