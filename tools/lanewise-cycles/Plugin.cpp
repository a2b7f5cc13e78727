//===- Plugin.cpp - The cycle model, for any AArch64 program --------------===//
//
// A QEMU plugin that measures other people's code with the model that `lanewise
// bench` uses for ours:
//
//   qemu-aarch64 -plugin lanewise-cycles.so,core=cortex-a55,out=FILE PROGRAM
//
// The program makes a call twice, on its first thread, between three hints that
// hardware ignores. FILE gets a line of JSON for each such pair of calls.
//
//   hint #125; call(); hint #126; call(); hint #127
//
//===----------------------------------------------------------------------===//

#include "Qemu.h"
#include "lanewise/Bench/CycleModel.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <deque>

using namespace lanewise;
using namespace llvm;
using namespace qemu;

namespace {

/// An instruction, and its place in its block.
struct Site {
  uint32_t word;
  unsigned index;
};

} // namespace

static const Board *board;
static std::optional<raw_fd_ostream> out;
/// Set from the first hint to the last.
static std::optional<CycleModel> model;
static std::deque<CodeBlock> blocks;
static std::deque<Site> sites;
/// x0 to x30, and sp.
static void *registers[32];

[[noreturn]] static void fail(const Twine &message) {
  errs() << "lanewise-cycles: " << message << "\n";
  std::_Exit(1);
}

static void beginRehearsal(unsigned, void *) { model.emplace(*board); }

static void beginCall(unsigned, void *) {
  if (!model)
    fail("hint #126 must follow hint #125");
  if (Error error = model->endRehearsal())
    fail(toString(std::move(error)));
}

static void endCall(unsigned, void *) {
  if (!model)
    fail("hint #127 must follow hint #126");
  ModelledCycles cost = model->finish().front();
  model.reset();
  *out << json::Value(json::Object{{"instructions", cost.instructions},
                                   {"cycles", cost.cycles},
                                   {"stalled_cycles", cost.stalledCycles}})
       << "\n";
  out->flush();
}

static void runBlock(unsigned thread, void *block) {
  if (!model)
    return;
  if (thread)
    fail("the program ran a second thread, and only one is modelled");
  model->run(*static_cast<CodeBlock *>(block));
}

static void access(unsigned, uint32_t info, uint64_t address, void *site) {
  if (!model)
    return;
  unsigned index = static_cast<Site *>(site)->index;
  uint64_t bytes = 1U << qemu_plugin_mem_size_shift(info);
  if (qemu_plugin_mem_is_store(info))
    model->store(index, address, bytes);
  else
    model->load(index, address, bytes);
}

// QEMU reports no access for `dc zva` and the prefetches, so their addresses
// come from the registers.

static bool isZeroing(uint32_t word) {
  return (word & 0xFFFFFFE0) == 0xD50B7420;
}
static bool isScaledPrefetch(uint32_t word) {
  return (word & 0xFFC00000) == 0xF9800000;
}
static bool isUnscaledPrefetch(uint32_t word) {
  return (word & 0xFFE00C00) == 0xF8800000;
}
static bool isIndexedPrefetch(uint32_t word) {
  return (word & 0xFFE04C00) == 0xF8A04800;
}

/// The register whose number is in the low five bits of `field`.
static uint64_t readRegister(uint32_t field) {
  static Array *bytes = g_byte_array_new();
  qemu_plugin_read_register(registers[field & 31],
                            g_byte_array_set_size(bytes, 0));
  uint64_t value;
  std::memcpy(&value, bytes->data, sizeof value);
  return value;
}

static void zeroLine(unsigned, void *site) {
  constexpr uint64_t bytes = 64;
  auto [word, index] = *static_cast<Site *>(site);
  if (model)
    model->store(index, alignDown(readRegister(word), bytes), bytes);
}

static int64_t getPrefetchOffset(uint32_t word) {
  if (isScaledPrefetch(word))
    return (word >> 10 & 0xFFF) * 8;
  if (isUnscaledPrefetch(word))
    return SignExtend64<9>(word >> 12);
  bool isScaled = word >> 12 & 1, isWide = word >> 13 & 1,
       isSigned = word >> 15 & 1, isZero = (word >> 16 & 31) == 31;
  int64_t offset = isZero ? 0 : readRegister(word >> 16);
  if (!isWide)
    offset = isSigned ? SignExtend64<32>(offset) : Lo_32(offset);
  return isScaled ? offset * 8 : offset;
}

static void prefetch(unsigned, void *site) {
  auto [word, index] = *static_cast<Site *>(site);
  if (model)
    model->prefetch(index, readRegister(word >> 5) + getPrefetchOffset(word),
                    word >> 1 & 3);
}

static void watchMemory(Instruction *instruction, Site &site) {
  uint32_t word = site.word;
  if (isZeroing(word))
    qemu_plugin_register_vcpu_insn_exec_cb(instruction, zeroLine,
                                           ReadsRegisters, &site);
  else if (isScaledPrefetch(word) || isUnscaledPrefetch(word) ||
           isIndexedPrefetch(word))
    qemu_plugin_register_vcpu_insn_exec_cb(instruction, prefetch,
                                           ReadsRegisters, &site);
  else
    qemu_plugin_register_vcpu_mem_cb(instruction, access, NoRegisters,
                                     LoadsAndStores, &site);
}

static Callback getMarker(uint32_t word) {
  auto isHint = [&](uint32_t number) {
    return word == (0xD503201F | number << 5);
  };
  return isHint(125)   ? beginRehearsal
         : isHint(126) ? beginCall
         : isHint(127) ? endCall
                       : nullptr;
}

static void translate(uint64_t, Block *translated) {
  CodeBlock *block = nullptr;
  for (size_t i = 0; i < qemu_plugin_tb_n_insns(translated); ++i) {
    Instruction *instruction = qemu_plugin_tb_get_insn(translated, i);
    uint32_t word = 0;
    qemu_plugin_insn_data(instruction, &word, sizeof word);
    if (Callback marker = getMarker(word)) {
      qemu_plugin_register_vcpu_insn_exec_cb(instruction, marker, NoRegisters,
                                             nullptr);
      block = nullptr;
      continue;
    }
    if (!block) {
      blocks.push_back(
          {uint32_t(blocks.size()), qemu_plugin_insn_vaddr(instruction)});
      block = &blocks.back();
      qemu_plugin_register_vcpu_insn_exec_cb(instruction, runBlock, NoRegisters,
                                             block);
    }
    sites.push_back({word, unsigned(block->words.size())});
    watchMemory(instruction, sites.back());
    block->words.push_back(word);
  }
}

static void findRegisters(uint64_t, unsigned thread) {
  if (thread)
    return;
  Array *list = qemu_plugin_get_registers();
  for (const Register &each :
       ArrayRef(static_cast<Register *>(list->data), list->length))
    for (auto [number, handle] : enumerate(registers))
      if (each.name == (number < 31 ? "x" + std::to_string(number) : "sp"))
        handle = each.handle;
}

extern "C" {

int qemu_plugin_version = 4;

int qemu_plugin_install(uint64_t id, const void *, int argc, char **argv) {
  for (StringRef argument : ArrayRef(argv, argc)) {
    std::error_code error;
    if (argument.consume_front("out="))
      out.emplace(argument, error);
    else if (argument.consume_front("core="))
      for (const Board &each : getBoards())
        if (each.core == argument)
          board = &each;
    if (error)
      fail("cannot write " + argument + ": " + error.message());
  }
  if (!out || !board)
    fail("needs out=FILE, and core=NAME with the core of a preset");
  qemu_plugin_register_vcpu_init_cb(id, findRegisters);
  qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
  return 0;
}
}
