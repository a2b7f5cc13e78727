//===- PlanWorkspace.cpp - Placing intermediate buffers -------------------===//
//
// Gives each intermediate buffer an offset in the workspace. Buffers that are
// never alive at the same time may overlap.
//
//   %a = memref.alloc() : memref<64xf32>     // alive in steps 0 and 1
//   %b = memref.alloc() : memref<64xf32>     // in steps 1 and 2
//   %c = memref.alloc() : memref<64xf32>     // in steps 2 and 3
//
// Here %a and %c get `lwk.offset = 0`, and %b gets 256. Before that, a nest's
// result takes over an input that dies there, if each point reads only the
// position that it writes. OpenSlots.cpp places the buffers of open size.
//
//===----------------------------------------------------------------------===//

#include "OpenSlots.h"
#include "lanewise/Codegen/Kernels/Dependence.h"
#include "lanewise/Codegen/Kernels/Sizes.h"
#include "lanewise/Codegen/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include <map>
#include <random>
#include <set>

namespace lanewise {
#define GEN_PASS_DEF_PLANWORKSPACEPASS
#include "lanewise/Codegen/Passes.h.inc"
} // namespace lanewise

using namespace mlir;
using namespace lanewise;

namespace {

/// An intermediate buffer, alive from one step to another.
struct Tenant {
  memref::AllocOp alloc;
  int64_t bytes = 0, offset = 0;
  unsigned first = 0, last = 0;
  /// Breaks ties, so that the plan is the same on every run.
  size_t number = 0;
  /// Its position among the allocations. `isBeforeInBlock` would be slow, since
  /// it numbers the whole block again after each move.
  size_t position = number;
  size_t stores = 0;
  /// Whether only nests touch it, by its own indices.
  bool isPlain = true;
};

/// The free parts of a workspace that has no end.
class FreeSpace {
public:
  FreeSpace() { add(0, std::numeric_limits<int64_t>::max()); }

  /// Returns the offset of the smallest gap that fits.
  int64_t take(int64_t bytes) {
    auto [size, offset] = *bySize.lower_bound({bytes, 0});
    remove(offset);
    if (size > bytes)
      add(offset + bytes, size - bytes);
    return offset;
  }

  void release(int64_t offset, int64_t bytes) {
    if (byOffset.contains(offset + bytes))
      bytes += remove(offset + bytes);
    if (auto gap = byOffset.lower_bound(offset); gap != byOffset.begin()) {
      if (auto [begin, size] = *std::prev(gap); begin + size == offset) {
        offset = begin;
        bytes += remove(begin);
      }
    }
    add(offset, bytes);
  }

private:
  void add(int64_t offset, int64_t bytes) {
    byOffset.emplace(offset, bytes);
    bySize.emplace(bytes, offset);
  }

  int64_t remove(int64_t offset) {
    int64_t bytes = byOffset.extract(offset).mapped();
    bySize.erase({bytes, offset});
    return bytes;
  }

  std::map<int64_t, int64_t> byOffset;
  std::set<std::pair<int64_t, int64_t>> bySize;
};

struct PlanWorkspacePass
    : lanewise::impl::PlanWorkspacePassBase<PlanWorkspacePass> {
  void runOnOperation() override;
};

} // namespace

/// A cache line, and the alignment of the workspace itself.
static constexpr int64_t alignment = 64;

static void reuseInPlace(ArrayRef<Operation *> steps,
                         llvm::MapVector<Value, Tenant> &tenants) {
  for (auto [step, op] : llvm::enumerate(steps)) {
    auto nest = dyn_cast<lwk::NestOp>(op);
    if (!nest)
      continue;
    // A buffer from outside a loop is alive in the next turn too.
    auto isLocal = [&](Value root) {
      return root.getParentBlock() == nest->getBlock();
    };
    for (Access store : getAccesses(nest)) {
      Value result = store.getRoot();
      if (!store.isStore() || !tenants.contains(result) || !isLocal(result) ||
          tenants[result].stores != 1 || tenants[result].first != step)
        continue;
      for (Access load : getAccesses(nest)) {
        auto *input = tenants.find(load.getRoot());
        if (input == tenants.end() || !isLocal(input->first) ||
            !input->second.isPlain || input->second.last != step ||
            input->second.first == step ||
            !readsWhatItOverwrites(store, input->first))
          continue;
        memref::AllocOp alloc = input->second.alloc;
        Operation *own = result.getDefiningOp();
        if (tenants[result].position < input->second.position) {
          alloc->moveBefore(own);
          input->second.position = tenants[result].position;
        }
        OpBuilder builder(own);
        result.replaceAllUsesWith(
            createView(builder, alloc, getBufferSizes(result)));
        input->second.last = tenants[result].last;
        tenants[result].bytes = 0;
        break;
      }
    }
  }
}

/// Gives each tenant in turn the lowest free place. Returns the bytes used.
static int64_t placeInOrder(MutableArrayRef<Tenant> tenants, size_t numSteps) {
  std::vector<SmallVector<const Tenant *>> alive(numSteps);
  int64_t total = 0;
  for (Tenant &tenant : tenants) {
    SmallVector<std::pair<int64_t, int64_t>> taken;
    for (unsigned step = tenant.first; step <= tenant.last; ++step) {
      for (const Tenant *other : alive[step])
        if (step == std::max(tenant.first, other->first))
          taken.emplace_back(other->offset, other->offset + other->bytes);
      alive[step].push_back(&tenant);
    }
    llvm::sort(taken);
    tenant.offset = 0;
    for (auto [begin, end] : taken) {
      if (tenant.offset + tenant.bytes <= begin)
        break;
      tenant.offset =
          std::max<int64_t>(tenant.offset, llvm::alignTo(end, alignment));
    }
    total = std::max(total, tenant.offset + tenant.bytes);
  }
  return total;
}

/// Swaps tenants in the order of placing at random, and keeps each order that
/// is no worse. Stops once they need at most `goal` bytes. They now need
/// `total`.
static void reorderAtRandom(SmallVector<Tenant> &tenants, size_t numSteps,
                            int64_t total, int64_t goal) {
  constexpr size_t maxAttempts = 2000, maxWork = 1 << 20;
  size_t work = 1;
  for (const Tenant &tenant : tenants)
    work += tenant.last - tenant.first + 1;
  std::minstd_rand random; // Gives the same numbers everywhere.
  for (size_t left = std::min(maxAttempts, maxWork / work);
       left > 0 && total > goal; --left) {
    SmallVector<Tenant> trial = tenants;
    Tenant &one = trial[random() % trial.size()];
    std::swap(one, trial[random() % trial.size()]);
    if (int64_t used = placeInOrder(trial, numSteps); used <= total) {
      total = used;
      tenants = std::move(trial);
    }
  }
}

/// Places the largest tenants first. Then it moves the one that ends highest to
/// the front and tries again, until nothing is wasted or the attempts run out.
static void place(SmallVector<Tenant> &tenants, size_t numSteps) {
  constexpr int attempts = 24;
  std::vector<int64_t> load(numSteps + 1);
  for (const Tenant &tenant : tenants)
    for (unsigned step = tenant.first; step <= tenant.last; ++step)
      load[step] += llvm::alignTo(tenant.bytes, alignment);
  int64_t ideal = *llvm::max_element(load);

  SmallVector<Tenant> trial = tenants;
  llvm::sort(trial, [](const Tenant &a, const Tenant &b) {
    return std::tuple(-a.bytes, a.first, a.last, a.number) <
           std::tuple(-b.bytes, b.first, b.last, b.number);
  });
  int64_t best = std::numeric_limits<int64_t>::max();
  for (int attempt = 0; attempt < attempts && best > ideal; ++attempt) {
    int64_t total = placeInOrder(trial, numSteps);
    if (total < best) {
      best = total;
      tenants = trial;
    }
    auto *highest = llvm::find_if(trial, [&](const Tenant &tenant) {
      return tenant.offset + tenant.bytes == total;
    });
    if (highest != trial.end())
      std::rotate(trial.begin(), highest, highest + 1);
  }
  reorderAtRandom(tenants, numSteps, best, ideal + ideal / 10);
}

/// Places each tenant as it comes alive. That may waste more than `place`, but
/// does not slow down with the number that are alive at once.
static void placeInOneSweep(MutableArrayRef<Tenant> tenants, size_t numSteps) {
  std::vector<SmallVector<Tenant *>> arriving(numSteps), leaving(numSteps);
  for (Tenant &tenant : tenants) {
    arriving[tenant.first].push_back(&tenant);
    leaving[tenant.last].push_back(&tenant);
  }
  auto getRoom = [](const Tenant *tenant) {
    return int64_t(llvm::alignTo(tenant->bytes, alignment));
  };
  FreeSpace space;
  for (auto [arrivals, departures] : llvm::zip(arriving, leaving)) {
    for (Tenant *tenant : arrivals)
      tenant->offset = space.take(getRoom(tenant));
    for (const Tenant *tenant : departures)
      space.release(tenant->offset, getRoom(tenant));
  }
}

/// Whether `place` would be slow: it works through each step of each lifetime.
static bool isCrowded(ArrayRef<Tenant> tenants) {
  constexpr size_t allowedSteps = 1 << 17, allowedStepsEach = 16;
  size_t steps = 0;
  for (const Tenant &tenant : tenants)
    steps += tenant.last - tenant.first;
  return steps > allowedSteps + allowedStepsEach * tenants.size();
}

void PlanWorkspacePass::runOnOperation() {
  Liveness liveness(getOperation());
  size_t numSteps = liveness.getSteps().size();
  llvm::MapVector<Value, Tenant> byRoot;
  SmallVector<OpenBuffer> open;
  getOperation().walk([&](memref::AllocOp alloc) {
    MemRefType type = alloc.getType();
    BufferUses uses(alloc);
    if (!uses.complete && alloc->getParentOfType<LoopLikeOpInterface>()) {
      alloc.emitOpError("may outlive its turn of the loop, so one place in the "
                        "workspace cannot hold it");
      return signalPassFailure();
    }
    std::optional<Liveness::Span> span = liveness.getSpan(alloc);
    if (uses.returned || !span || numSteps == 0)
      return;
    if (!type.hasStaticShape()) {
      open.emplace_back(alloc, *span);
      return;
    }
    Tenant tenant{.alloc = alloc,
                  .bytes = type.getNumElements() * getByteWidth(type),
                  .first = span->first,
                  .last = span->last,
                  .number = byRoot.size(),
                  .stores = uses.stores.size(),
                  .isPlain = uses.complete && uses.others.empty()};
    byRoot[alloc] = tenant;
  });
  assignSlots(getOperation(), open);
  reuseInPlace(liveness.getSteps(), byRoot);

  SmallVector<Tenant> tenants;
  for (const Tenant &tenant : llvm::make_second_range(byRoot))
    if (tenant.bytes > 0)
      tenants.push_back(tenant);
  if (isCrowded(tenants))
    placeInOneSweep(tenants, numSteps);
  else
    place(tenants, numSteps);
  Builder builder(&getContext());
  for (Tenant &tenant : tenants)
    tenant.alloc->setAttr(workspaceOffsetAttrName,
                          builder.getI64IntegerAttr(tenant.offset));
}
