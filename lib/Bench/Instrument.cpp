//===- Instrument.cpp - Makes a program write its own trace ---------------===//
//
// A block runs from wherever a branch may lead to the next branch, so blocks
// may overlap. QEMU cuts other programs that way for the plugin, and the cycle
// model must see ours alike, since it gives each block stride detectors of its
// own.
//
// The copies follow the program. Their direct branches lead to each other. In
// the original, the first instruction of each block becomes a branch to its
// copy, which catches calls through pointers and through the linker's veneers.
//
// The added code keeps every register and the flags. It works in x16 and x17,
// which it saves below the stack pointer. It appends to this buffer:
//
//   0   the cursor, where the next word goes
//   8   the address that the traced call returns to
//   16  the words, which are written to the file when enough have gathered
//
//===----------------------------------------------------------------------===//

#include "Instrument.h"

#include "lanewise/Bench/InstructionSet.h"
#include "lanewise/Bench/Trace.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;

namespace lanewise {

/// Above the runner's tensors, and free even with 39-bit addresses.
static constexpr uint64_t bufferAddress = uint64_t(1) << 38;
/// The buffer is written out when this bit of the cursor is set.
static constexpr unsigned fullBit = 18;

static constexpr uint32_t branchOpcode = 0x14000000, callOpcode = 0x94000000;
/// `adr xzr, .+N`, which does nothing, and has 21 bits for N.
static constexpr uint32_t markerOpcode = 0x1000001F, markerMask = 0x9F00001F;

static int64_t getAdrOffset(uint32_t word) {
  return SignExtend64<21>((word >> 5 & 0x7FFFF) << 2 | (word >> 29 & 3));
}

uint32_t getPartMarker(size_t part) {
  assert(isUInt<20>(part) && "more parts than a model may have ops");
  return markerOpcode | (part & 3) << 29 | part >> 2 << 5;
}

static bool isMarker(uint32_t word) {
  return (word & markerMask) == markerOpcode;
}

static bool isIndirectJump(uint32_t word) {
  return (word & 0xFFFFFC1F) == 0xD61F0000;
}

/// `br`, `blr`, `ret` and their forms that authenticate.
static bool isIndirectBranch(uint32_t word) {
  return (word & 0xFE000000) == 0xD6000000;
}

namespace {

struct DirectBranch {
  int64_t offset;
  /// If it is conditional, the opposite branch over the next instruction.
  std::optional<uint32_t> skip;
};

class Instrumenter {
public:
  explicit Instrumenter(ProgramImage &program)
      : program(program),
        copyAddress(ProgramImage::address + alignTo(program.bytes.size(), 4)) {}

  Expected<std::vector<TracedBlock>> run(uint64_t entry, int file);

private:
  /// A branch in the copy to the copy of `target`, or else to `target` itself.
  struct Link {
    size_t index;
    uint64_t target;
  };

  char *locate(uint64_t address) {
    return &program.bytes[address - ProgramImage::address];
  }
  uint32_t read(uint64_t address) {
    return support::endian::read32le(locate(address));
  }
  uint64_t getHere() const { return copyAddress + 4 * copy.size(); }

  void emit(StringRef lines);
  void emitMove(unsigned target, uint64_t value);
  void emitBranch(uint32_t opcode, uint64_t target);
  void emitAppend();
  void emitFlush(int file);
  void emitWrapper(uint64_t entry);
  void startBlock(uint64_t address);
  Error recordAccess(uint32_t word);
  Error copyInstruction(uint64_t address);
  Error copyBlock(uint64_t address);

  void findBlockStarts();
  Error link(uint64_t entry, uint64_t wrapper);

  ProgramImage &program;
  InstructionSet set;
  uint64_t copyAddress, flushAddress = 0;
  std::vector<uint32_t> copy;
  std::vector<Link> links;
  /// From the address of each block's start to that of its copy.
  std::map<uint64_t, uint64_t> starts;
  /// Where a block ends even without a branch.
  DenseSet<uint64_t> cuts;
  std::vector<TracedBlock> blocks;
};

} // namespace

static std::optional<DirectBranch> getDirectBranch(uint32_t word) {
  if ((word & 0x7C000000) == branchOpcode) // b, bl
    return DirectBranch{4 * SignExtend64<26>(word)};
  auto conditional = [&](unsigned offsetBits, unsigned invertingBit) {
    uint32_t field = maskTrailingOnes<uint32_t>(offsetBits) << 5;
    return DirectBranch{4 * SignExtend64(word >> 5, offsetBits),
                        ((word ^ 1U << invertingBit) & ~field) | 2 << 5};
  };
  if ((word & 0xFF000000) == 0x54000000) // b.cond
    return conditional(19, 0);
  if ((word & 0x7E000000) == 0x34000000) // cbz, cbnz
    return conditional(19, 24);
  if ((word & 0x7E000000) == 0x36000000) // tbz, tbnz
    return conditional(14, 24);
  return std::nullopt;
}

/// Takes instructions with `;` between them.
void Instrumenter::emit(StringRef lines) {
  for (StringRef line : split(lines, ';'))
    copy.push_back(set.encode(line));
}

void Instrumenter::emitMove(unsigned target, uint64_t value) {
  constexpr uint32_t movz = 0xD2800000, movk = 0xF2800000;
  uint32_t opcode = movz;
  for (unsigned half = 0; half < 4; ++half) {
    uint32_t bits = value >> 16 * half & 0xFFFF;
    if (bits || (half == 3 && opcode == movz))
      copy.push_back(std::exchange(opcode, movk) | half << 21 | bits << 5 |
                     target);
  }
}

void Instrumenter::emitBranch(uint32_t opcode, uint64_t target) {
  links.push_back({copy.size(), target});
  copy.push_back(opcode);
}

/// Appends x17 at the cursor in x16, and restores both.
void Instrumenter::emitAppend() {
  emit("str x17, [x16], #8");
  emitMove(17, bufferAddress);
  emit("str x16, [x17]; ldp x16, x17, [sp, #-16]");
}

/// Writes the words before the cursor in x16, resets x16 and returns to x17.
void Instrumenter::emitFlush(int file) {
  flushAddress = getHere();
  emit("stp x0, x1, [sp, #-32]; stp x2, x8, [sp, #-48]");
  emitMove(1, bufferAddress + 16);
  emit("mov x8, #64"); // write
  uint64_t again = getHere();
  emitMove(0, file);
  emit("sub x2, x16, x1; svc #0; tbz x0, #63, #8; udf #0");
  emit("add x1, x1, x0; sub x2, x16, x1; cbz x2, #8");
  emitBranch(branchOpcode, again);
  emitMove(16, bufferAddress + 16);
  emit("ldp x0, x1, [sp, #-32]; ldp x2, x8, [sp, #-48]; br x17");
}

/// Maps the buffer, calls the entry's copy, and writes the last words.
void Instrumenter::emitWrapper(uint64_t entry) {
  // No block records more words than the program has instructions.
  uint64_t bufferBytes = (2 << fullBit) + 2 * program.bytes.size();
  emit("stp x0, x1, [sp, #-16]; stp x2, x3, [sp, #-32]");
  emit("stp x4, x5, [sp, #-48]");
  emitMove(0, bufferAddress);
  emitMove(1, bufferBytes);
  emit("mov x2, #3");    // PROT_READ | PROT_WRITE
  emit("mov x3, #0x32"); // MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS
  emit("mov x4, #-1; mov x5, #0; mov x8, #222; svc #0"); // mmap
  emit("add x1, x0, #16; stp x1, x30, [x0]");
  emit("ldp x0, x1, [sp, #-16]; ldp x2, x3, [sp, #-32]");
  emit("ldp x4, x5, [sp, #-48]");

  // The caller's own `bl` counts as part of the call.
  startBlock(entry);
  blocks.back().code.words.push_back(callOpcode);
  emitBranch(callOpcode, entry);
  emitMove(16, bufferAddress);
  emit("ldp x16, x17, [x16]");
  emitBranch(branchOpcode, flushAddress);
}

void Instrumenter::startBlock(uint64_t address) {
  emit("stp x16, x17, [sp, #-16]");
  emitMove(16, bufferAddress);
  emit(formatv("ldr x16, [x16]; tbz x16, #{0}, #12; adr x17, #8", fullBit)
           .str());
  emitBranch(branchOpcode, flushAddress);
  emitMove(17, blocks.size());
  emitAppend();
  blocks.push_back({{uint32_t(blocks.size()), address}});
}

static unsigned countBytes(const Instruction &instruction) {
  // As in `ldrb`, `ldursh` and `ldpsw`, the mnemonic may state a size.
  size_t statedShift = StringRef("bhw").find(instruction.mnemonic.back());
  unsigned bytes = 0;
  for (NamedRegister each : findRegisters(instruction.splitAtAddress().first))
    bytes += statedShift != StringRef::npos    ? 1 << statedShift
             : instruction.isReplicatingLoad() ? each.elementBytes
                                               : each.bytes;
  return bytes;
}

Error Instrumenter::recordAccess(uint32_t word) {
  Expected<Instruction> instruction = set.decode(word);
  if (!instruction)
    return instruction.takeError();
  if (!instruction->isLoad() && !instruction->isStore() &&
      !instruction->isPrefetch())
    return Error::success();

  // Within the brackets is a base, and then nothing, "#16" or "x2, lsl #4".
  auto [data, address] = instruction->splitAtAddress();
  auto [base, index] = address.split(']').first.split(", ");
  TracedAccess access = {instruction->isLoad() ? TracedAccess::Kind::Load
                         : instruction->isStore()
                             ? TracedAccess::Kind::Store
                             : TracedAccess::Kind::Prefetch,
                         unsigned(blocks.back().code.words.size())};
  if (instruction->isPrefetch())
    access.level = word >> 1 & 3;
  else
    access.bytes = countBytes(*instruction);
  if (index.consume_front("#") && !index.getAsInteger(0, access.offset))
    index = "";
  bool hasSize = access.bytes || instruction->isPrefetch();
  if (base.empty() || !hasSize ||
      (!index.empty() && findRegisters(index).empty()))
    return createStringError("cannot trace '" + instruction->mnemonic + " " +
                             instruction->operands + "'");

  emit("stp x16, x17, [sp, #-16]");
  emit(formatv("add x17, {0}, {1}", base, index.empty() ? "#0" : index).str());
  emitMove(16, bufferAddress);
  emit("ldr x16, [x16]");
  emitAppend();
  blocks.back().accesses.push_back(access);
  return Error::success();
}

Error Instrumenter::copyInstruction(uint64_t address) {
  uint32_t word = read(address);
  if (isMarker(word)) {
    blocks.back().part = getAdrOffset(word);
    return Error::success();
  }

  if (std::optional<DirectBranch> branch = getDirectBranch(word)) {
    if (branch->skip)
      copy.push_back(*branch->skip);
    emitBranch(branch->skip ? branchOpcode : word & 0xFC000000,
               address + branch->offset);
  } else if ((word & 0x1F000000) == 0x10000000) { // adr, adrp
    uint64_t unit = word >> 31 ? 4096 : 1;
    emitMove(word & 31, alignDown(address, unit) + unit * getAdrOffset(word));
  } else {
    if (Error error = recordAccess(word))
      return error;
    copy.push_back(word);
  }
  blocks.back().code.words.push_back(word);
  return Error::success();
}

Error Instrumenter::copyBlock(uint64_t address) {
  starts[address] = getHere();
  startBlock(address);
  uint64_t next = address;
  do {
    if (Error error = copyInstruction(next))
      return error;
    next += 4;
  } while (!cuts.contains(next));
  // Where the code goes on, its copy may not be the one that comes next.
  auto following = starts.upper_bound(address);
  if (following == starts.end() || following->first != next)
    emitBranch(branchOpcode, next);
  return Error::success();
}

void Instrumenter::findBlockStarts() {
  DenseSet<uint64_t> targets;
  for (const ProgramImage::Function &function : program.functions) {
    uint64_t end = function.address + function.bytes;
    cuts.insert_range(std::array{function.address, end});
    for (uint64_t address = function.address; address < end; address += 4) {
      uint32_t word = read(address);
      std::optional<DirectBranch> branch = getDirectBranch(word);
      if (branch)
        targets.insert(address + branch->offset);
      if (branch || isIndirectBranch(word))
        cuts.insert(address + 4);
      if (isMarker(word))
        cuts.insert(address);
      // A jump table may lead anywhere in its function.
      if (isIndirectJump(word))
        for (uint64_t any = function.address; any < end; any += 4)
          cuts.insert(any);
    }
  }
  for (const ProgramImage::Function &function : program.functions)
    for (uint64_t address = function.address;
         address < function.address + function.bytes; address += 4)
      if (cuts.contains(address) || targets.contains(address))
        starts[address] = 0;
}

Error Instrumenter::link(uint64_t entry, uint64_t wrapper) {
  if (!isInt<28>(getHere() - starts.begin()->first))
    return createStringError("the code is too large to trace");
  auto getField = [](uint64_t from, uint64_t to) -> uint32_t {
    return (to - from) >> 2 & maskTrailingOnes<uint32_t>(26);
  };
  for (auto [index, target] : links) {
    auto start = starts.find(target);
    copy[index] |= getField(copyAddress + 4 * index,
                            start == starts.end() ? target : start->second);
  }
  starts[entry] = wrapper;
  for (auto [original, copied] : starts)
    support::endian::write32le(locate(original),
                               branchOpcode | getField(original, copied));
  program.bytes.resize(getHere() - ProgramImage::address);
  for (auto [index, word] : enumerate(copy))
    support::endian::write32le(locate(copyAddress + 4 * index), word);
  return Error::success();
}

Expected<std::vector<TracedBlock>> Instrumenter::run(uint64_t entry, int file) {
  findBlockStarts();
  emitFlush(file);
  uint64_t wrapper = getHere();
  emitWrapper(entry);
  for (uint64_t address : make_first_range(starts))
    if (Error error = copyBlock(address))
      return error;
  if (Error error = link(entry, wrapper))
    return error;
  return std::move(blocks);
}

Expected<std::vector<TracedBlock>> instrument(ProgramImage &program,
                                              StringRef entry, int file) {
  for (const ProgramImage::Function &function : program.functions)
    if (function.name == entry)
      return Instrumenter(program).run(function.address, file);
  return createStringError("the program has no function '" + entry + "'");
}

} // namespace lanewise
