//===- Trace.cpp - Runs a model under the cycle model ---------------------===//

#include "lanewise/Bench/Trace.h"

#include "Instrument.h"

#include "llvm/Support/Errno.h"

#include <future>
#include <sys/socket.h>
#include <unistd.h>

using namespace llvm;

namespace lanewise {

namespace {

using Chunk = std::vector<uint64_t>;

/// The runner begins each buffer on a page, and there they would all compete
/// for the same sets of a cache. The model sees them as a program's static
/// arrays instead: one after the other from the last, each on a new line.
class Packing {
public:
  Packing() = default;
  explicit Packing(ArrayRef<AddressRange> buffers);

  /// What to add to an address. Those of the code and its constants stay.
  uint64_t getShift(uint64_t address) const {
    uint64_t page = (address - start) / pageBytes;
    return page < shifts.size() ? shifts[page] : 0;
  }

private:
  static constexpr uint64_t pageBytes = 4096, lineBytes = 64;

  uint64_t start = 0;
  std::vector<uint64_t> shifts;
};

/// Shows a trace to the cycle model. A chunk may end within a block.
class Player {
public:
  Player(CycleModel &model, size_t parts) : model(model), entries(parts) {}

  void play(ArrayRef<uint64_t> words);

  CycleModel &model;
  std::vector<TracedBlock> blocks;
  Packing packing;
  std::vector<uint64_t> entries;

private:
  /// Those of the running block whose addresses are still to come.
  ArrayRef<TracedAccess> pending;
};

} // namespace

Packing::Packing(ArrayRef<AddressRange> buffers)
    : start(buffers.front().start()),
      shifts(divideCeil(buffers.back().end() - start, pageBytes)) {
  // A buffer also has the pages up to the next, where its prefetches may stray.
  uint64_t address = start;
  size_t endPage = shifts.size();
  for (const AddressRange &buffer : reverse(buffers)) {
    address = alignTo(address, lineBytes);
    size_t firstPage = (buffer.start() - start) / pageBytes;
    std::fill(shifts.begin() + firstPage, shifts.begin() + endPage,
              address - buffer.start());
    endPage = firstPage;
    address += buffer.size();
  }
}

void Player::play(ArrayRef<uint64_t> words) {
  for (uint64_t word : words) {
    if (pending.empty()) {
      const TracedBlock &block = blocks[word];
      if (block.part) {
        model.enterPart(*block.part);
        ++entries[*block.part];
      }
      model.run(block.code);
      pending = block.accesses;
      continue;
    }
    const TracedAccess &access = pending.consume_front();
    uint64_t address = word + access.offset;
    address += packing.getShift(address);
    switch (access.kind) {
    case TracedAccess::Kind::Load:
      model.load(access.index, address, access.bytes);
      break;
    case TracedAccess::Kind::Store:
      model.store(access.index, address, access.bytes);
      break;
    case TracedAccess::Kind::Prefetch:
      model.prefetch(access.index, address, access.level);
      break;
    }
  }
}

/// Empty at the end of the trace.
static Chunk receive(int socket) {
  Chunk chunk(1 << 15);
  ssize_t bytes =
      sys::RetryAfterSignal(-1, recv, socket, chunk.data(),
                            chunk.size() * sizeof(uint64_t), MSG_WAITALL);
  chunk.resize(std::max<ssize_t>(bytes, 0) / sizeof(uint64_t));
  return chunk;
}

/// Runs the model. A trace can have gigabytes, so another thread hands it to
/// `onChunk` while it is written. `player` is made ready for it first.
static Expected<std::vector<TensorValue>>
record(const CompiledModel &model, const Target &target,
       ArrayRef<TensorValue> inputs, Player &player,
       function_ref<void(Chunk)> onChunk) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
    return createStringError("cannot open a channel for the trace: " +
                             errnoAsErrorCode().message());
  std::future<void> reader;
  RunOptions options = {GuardSide::Start};
  options.rewrite = [&](ProgramImage &program, ArrayRef<AddressRange> buffers) {
    player.packing = Packing(buffers);
    Error error = instrument(program, model.interface.getRunSymbol(), ends[1])
                      .moveInto(player.blocks);
    reader = std::async(std::launch::async, [&] {
      for (Chunk chunk; !(chunk = receive(ends[0])).empty();)
        onChunk(std::move(chunk));
    });
    return error;
  };
  auto outputs = runCompiled(model, target, inputs, options);
  close(ends[1]);
  if (reader.valid())
    reader.wait();
  close(ends[0]);
  return outputs;
}

Expected<TracedCall> traceCall(const CompiledModel &model, const Target &target,
                               ArrayRef<TensorValue> inputs, const Board &board,
                               size_t parts, size_t keptWords) {
  CompiledModel roomy = model;
  roomy.object.stackBytes += instrumentStackBytes;
  CycleModel cycles(board, parts);
  Player player(cycles, parts);
  TracedCall call;

  std::vector<Chunk> kept;
  size_t words = 0;
  auto rehearse = [&](Chunk chunk) {
    player.play(chunk);
    words += chunk.size();
    if (words <= keptWords)
      kept.push_back(std::move(chunk));
    else
      kept.clear();
  };
  if (Error error = record(roomy, target, inputs, player, rehearse)
                        .moveInto(call.outputs))
    return error;
  if (Error error = cycles.endRehearsal())
    return error;
  std::vector<uint64_t> entries = player.entries;

  auto play = [&](const Chunk &chunk) { player.play(chunk); };
  if (words <= keptWords)
    for_each(kept, play);
  else if (auto again = record(roomy, target, inputs, player, play); !again)
    return again.takeError();
  for (auto [cost, count] : zip_equal(cycles.finish(), entries))
    call.parts.push_back({cost, count});
  return call;
}

} // namespace lanewise
