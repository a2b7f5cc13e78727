//===- OutOfOrderPipeline.cpp - LLVM's model of a large core --------------===//
//
// This is llvm-mca, but for the dispatch width. LLVM counts two micro-ops for a
// vector load on the Neoverse N1 and four for a store, and dispatches fewer
// than Arm's guides state. Here it may dispatch twice the core's width in
// micro-ops, and the core's width in instructions.
//
//===----------------------------------------------------------------------===//

#include "Pipeline.h"
#include "lanewise/Bench/InstructionSet.h"

#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MCA/Context.h"
#include "llvm/MCA/HWEventListener.h"
#include "llvm/MCA/InstrBuilder.h"
#include "llvm/Support/Regex.h"

#include <unordered_map>

using namespace llvm;

namespace lanewise {

namespace {

/// The instructions for llvm-mca. It copies each as it takes it, so equal words
/// can share one `mca::Instruction`.
struct InstructionStream : mca::SourceMgr {
  ArrayRef<UniqueInst> getInstructions() const override { return {}; }
  size_t size() const override { return sequence.size(); }
  bool hasNext() const override { return next < sequence.size(); }
  bool isEnd() const override { return !hasNext(); }
  mca::SourceRef peekNext() const override { return {next, *sequence[next]}; }
  void updateNext() override { ++next; }

  std::vector<const mca::Instruction *> sequence;
  unsigned next = 0;
};

struct RetirementLog : mca::HWEventListener {
  void onCycleBegin() override { ++now; }
  void onEvent(const mca::HWInstructionEvent &event) override {
    if (event.Type == mca::HWInstructionEvent::Retired)
      times.push_back(now);
  }

  std::vector<double> times;
  double now = 0;
};

class OutOfOrderPipeline : public Pipeline {
public:
  explicit OutOfOrderPipeline(const Board &board)
      : board(board), core(set.describe(board.schedulingModel)),
        analysis(set.getTarget().createMCInstrAnalysis(&set.getOpcodes())),
        instruments(*core, set.getOpcodes()),
        builder(*core, set.getOpcodes(), set.getRegisters(), analysis.get(),
                instruments, /*CallLatency=*/0) {}

  Expected<std::vector<double>> schedule(ArrayRef<uint32_t> words) override;

private:
  Expected<std::unique_ptr<mca::Instruction>> decode(uint32_t word);

  const Board &board;
  InstructionSet set;
  std::unique_ptr<MCSubtargetInfo> core;
  std::unique_ptr<MCInstrAnalysis> analysis;
  mca::InstrumentManager instruments;
  mca::InstrBuilder builder;
  std::unordered_map<uint32_t, std::unique_ptr<mca::Instruction>> decoded;
};

} // namespace

/// What to schedule in place of an instruction that LLVM cannot price, if any.
static std::string getStandIn(uint32_t word, const Instruction &instruction) {
  static const Regex atomic("^(cas|swp|(ld|st)(add|clr|eor|set))");
  // Older cores ignore the hints that newer ones give a meaning.
  if ((word & ~0xFE0) == 0xD503201F)
    return "nop";
  // llvm-mca charges a call for a callee that it cannot see. Here the callee's
  // instructions are in the stream, so a plain branch is right.
  if (is_contained({"bl", "blr", "ret", "retaa", "retab"},
                   instruction.mnemonic))
    return "b #0";
  if (atomic.match(instruction.mnemonic))
    return "ldr xzr, [" + instruction.splitAtAddress().second.str();
  return "";
}

Expected<std::unique_ptr<mca::Instruction>>
OutOfOrderPipeline::decode(uint32_t word) {
  Expected<Instruction> instruction = set.decode(word);
  if (!instruction)
    return instruction.takeError();
  if (std::string text = getStandIn(word, *instruction); !text.empty())
    *instruction = cantFail(set.decode(set.encode(text)));
  auto built = builder.createInstruction(instruction->decoded, {});
  if (!built)
    return createStringError("the model of the " + board.core + " lacks '" +
                             instruction->mnemonic +
                             "': " + toString(built.takeError()));
  return built;
}

Expected<std::vector<double>>
OutOfOrderPipeline::schedule(ArrayRef<uint32_t> words) {
  InstructionStream stream;
  for (uint32_t word : words) {
    std::unique_ptr<mca::Instruction> &instruction = decoded[word];
    if (!instruction)
      if (Error error = decode(word).moveInto(instruction))
        return error;
    stream.sequence.push_back(instruction.get());
  }

  // Zeros leave each size as the core's model has it.
  mca::PipelineOptions options(0, 0, /*DW=*/2 * board.width, 0, 0, 0,
                               /*NoAlias=*/true);
  mca::CustomBehaviour behaviour(*core, stream, set.getOpcodes());
  mca::Context context(set.getRegisters(), *core);
  std::unique_ptr<mca::Pipeline> pipeline =
      context.createDefaultPipeline(options, stream, behaviour);
  RetirementLog log;
  pipeline->addEventListener(&log);
  if (Error error = pipeline->run().takeError())
    return error;

  double stretch = std::max(1.0, double(words.size()) / board.width / log.now);
  for (double &time : log.times)
    time *= stretch;
  return std::move(log.times);
}

std::unique_ptr<Pipeline> createOutOfOrderPipeline(const Board &board) {
  return std::make_unique<OutOfOrderPipeline>(board);
}

} // namespace lanewise
