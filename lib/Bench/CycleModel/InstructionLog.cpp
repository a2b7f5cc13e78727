//===- InstructionLog.cpp - Cycles of any program, if all hits ------------===//

#include "lanewise/Bench/InstructionLog.h"

#include "lanewise/Bench/CycleModel.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/FileSystem.h"

#include <map>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace lanewise {

static constexpr uint32_t beginMarker = 0xD5032FDF, endMarker = 0xD5032FFF;

static bool isCall(uint32_t word) {
  return (word & 0xFC000000) == 0x94000000 || (word & 0xFFFFFC1F) == 0xD63F0000;
}

static bool isReturn(uint32_t word) {
  return (word & 0xFFFFFC1F) == 0xD65F0000;
}

namespace {

/// QEMU lists each block when it translates it, and names it each time it runs:
///
///   IN: symbol
///   0x00400078:  d503201f  nop
///   Trace 0: 0x7f00 [00000000/0000000000400078/00000001/00000000] symbol
class LogReader {
public:
  explicit LogReader(Trace &trace) : trace(trace) {}

  void readToEnd(int file);

private:
  void readLine(StringRef line);
  void execute(Stretch block);

  Trace &trace;
  DenseMap<uint64_t, const std::vector<uint32_t> *> blocks;
  bool startsBlock = true;
  bool inRegion = false;
};

} // namespace

void LogReader::readToEnd(int file) {
  SmallVector<char, 0> buffer(1 << 16);
  std::string pending;
  while (size_t count =
             expectedToOptional(sys::fs::readNativeFile(file, buffer))
                 .value_or(0)) {
    pending.append(buffer.data(), count);
    size_t begin = 0;
    for (size_t end; (end = pending.find('\n', begin)) != std::string::npos;
         begin = end + 1)
      readLine(StringRef(pending).slice(begin, end));
    pending.erase(0, begin);
    // QEMU writes line by line, and waking up for each would slow it down.
    if (count < buffer.size() / 2)
      std::this_thread::sleep_for(std::chrono::microseconds(300));
  }
}

void LogReader::readLine(StringRef line) {
  uint64_t address;
  uint32_t word;
  if (line.starts_with("Trace ")) {
    line = line.split('/').second;
    if (!line.consumeInteger(16, address))
      if (const std::vector<uint32_t> *block = blocks.lookup(address))
        execute(*block);
  } else if (line.starts_with("IN:")) {
    startsBlock = true;
  } else if (line.consume_front("0x") && !line.consumeInteger(16, address) &&
             !line.ltrim(": ").take_front(8).getAsInteger(16, word)) {
    if (std::exchange(startsBlock, false))
      blocks[address] = &trace.code.emplace_back();
    trace.code.back().push_back(word);
  }
}

void LogReader::execute(Stretch block) {
  while (!block.empty()) {
    uint32_t marker = inRegion ? endMarker : beginMarker;
    Stretch before = block.take_front(find(block, marker) - block.begin());
    if (inRegion && !before.empty())
      trace.regions.back().push_back(before);
    if (before.size() == block.size())
      return;
    inRegion = !inRegion;
    if (inRegion)
      trace.regions.emplace_back();
    block = block.drop_front(before.size() + 1);
  }
}

Expected<Trace>
Trace::record(function_ref<Error(std::vector<std::string>)> runEmulator) {
  // A whole model's log has gigabytes, so it is read while it is written.
  int ends[2];
  if (pipe(ends))
    return createStringError("cannot open a pipe: " +
                             errnoAsErrorCode().message());
  Trace trace;
  std::thread reader([&] { LogReader(trace).readToEnd(ends[0]); });
  Error error = runEmulator({"-d", "in_asm,exec,nochain", "-D",
                             "/dev/fd/" + std::to_string(ends[1])});
  close(ends[1]);
  reader.join();
  close(ends[0]);
  if (error)
    return error;
  if (trace.regions.empty())
    return createStringError("QEMU's log shows no marked instructions");
  return trace;
}

uint64_t countInstructions(Path path) {
  uint64_t count = 0;
  for (Stretch stretch : path)
    count += stretch.size();
  return count;
}

std::vector<Path> splitAtCallees(Path call, int callerDepth) {
  std::vector<Path> parts;
  const Stretch *begin = call.begin();
  int depth = 0;
  for (const Stretch &stretch : call) {
    depth += isCall(stretch.back());
    if (isReturn(stretch.back()) && --depth == callerDepth) {
      parts.emplace_back(begin, &stretch + 1);
      begin = &stretch + 1;
    }
  }
  if (parts.empty())
    return {call};
  parts.back() = Path(parts.back().begin(), call.end());
  return parts;
}

Expected<std::vector<ModelledCycles>>
modelCycles(ArrayRef<Path> paths, StringRef core, uint64_t /*sampleSize*/) {
  CycleModel model(getNearestBoard(core), paths.size());
  std::map<std::pair<const uint32_t *, size_t>, CodeBlock> blocks;
  auto runAll = [&] {
    for (auto [part, path] : enumerate(paths)) {
      model.enterPart(part);
      for (Stretch stretch : path) {
        auto [entry, isNew] =
            blocks.try_emplace({stretch.data(), stretch.size()});
        if (isNew)
          entry->second = {uint32_t(blocks.size() - 1), 0, stretch.vec()};
        model.run(entry->second);
      }
    }
  };
  runAll();
  if (Error error = model.endRehearsal())
    return error;
  runAll();
  return model.finish();
}

} // namespace lanewise
