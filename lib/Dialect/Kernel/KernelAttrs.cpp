//===- KernelAttrs.cpp - The machine and the plan -------------------------===//

#include "lanewise/Dialect/Kernel/KernelAttrs.h"

#include "lanewise/Dialect/Kernel/KernelOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace lanewise::lwk;

template <typename T>
static FailureOr<SmallVector<T>> parseList(AsmParser &parser) {
  SmallVector<T> list;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        FailureOr<T> element = FieldParser<T>::parse(parser);
        if (succeeded(element))
          list.push_back(*element);
        return ParseResult(element);
      }))
    return failure();
  return list;
}

template <typename T>
static void printList(AsmPrinter &printer, ArrayRef<T> list) {
  printer << '[';
  printer.printStrippedAttrOrType(list);
  printer << ']';
}

static FailureOr<bool> parseFlag(AsmParser &parser) {
  if (succeeded(parser.parseOptionalKeyword("true")))
    return true;
  if (parser.parseKeyword("false", " or 'true'"))
    return failure();
  return false;
}

#include "lanewise/Dialect/Kernel/KernelAttrsEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "lanewise/Dialect/Kernel/KernelAttrs.cpp.inc"

void KernelDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "lanewise/Dialect/Kernel/KernelAttrs.cpp.inc"
      >();
}

using ErrorEmitter = function_ref<InFlightDiagnostic()>;

LogicalResult IssueAttr::verify(ErrorEmitter emitError, int64_t vector,
                                int64_t load, int64_t halfLoad, int64_t store,
                                int64_t scalar, int64_t table, int64_t latency,
                                int64_t exposure, int64_t drain, int64_t call) {
  if (std::min({vector, load, halfLoad, store, scalar, table}) < 1 ||
      std::min({latency, exposure, drain, call}) < 0)
    return emitError() << "an instruction must cost something, and a wait "
                          "cannot be negative";
  return success();
}

LogicalResult LevelAttr::verify(ErrorEmitter emitError, int64_t bytes,
                                int64_t ways, int64_t latency, int64_t read,
                                int64_t write) {
  if (std::min({bytes, ways, latency, read, write}) < 0)
    return emitError() << "a level's numbers cannot be negative";
  if ((bytes == 0) != (ways == 0))
    return emitError() << "a cache needs both bytes and ways";
  return success();
}

LogicalResult MemoryAttr::verify(ErrorEmitter emitError,
                                 ArrayRef<LevelAttr> levels, int64_t misses,
                                 int64_t window, int64_t streams, bool) {
  int64_t inner = 0;
  auto grows = [&](LevelAttr cache) {
    return std::exchange(inner, cache.getBytes()) < cache.getBytes();
  };
  if (levels.size() < 2 || levels.back().getBytes() != 0 ||
      !llvm::all_of(levels.drop_back(), grows))
    return emitError() << "levels must be ever larger caches, and then the "
                          "main memory, which has no bytes";
  if (misses < 1 || window < 1 || streams < 0)
    return emitError()
           << "misses and window must be positive, and streams not negative";
  return success();
}

LogicalResult MachineAttr::verify(ErrorEmitter emitError, StringRef, bool neon,
                                  bool, bool dotProduct, bool halfFloat,
                                  bool int8Matrix, bool, IssueAttr,
                                  MemoryAttr) {
  if (!neon && (dotProduct || halfFloat || int8Matrix))
    return emitError() << "dot_product, half_float and int8_matrix need neon";
  return success();
}

LogicalResult LoopAttr::verify(ErrorEmitter emitError, unsigned, int64_t step,
                               Borders) {
  if (step < 1)
    return emitError() << "a loop's step must be positive";
  return success();
}

LogicalResult PlanAttr::verify(ErrorEmitter emitError, ArrayRef<LoopAttr>,
                               ArrayRef<int64_t>, int64_t lanes,
                               ArrayRef<int64_t> reductionSteps,
                               int64_t partials, ArrayRef<PrefetchAttr>,
                               int64_t) {
  auto isCount = [](int64_t n) { return n > 0 && llvm::isPowerOf2_64(n); };
  if (!isCount(lanes) || (partials && !isCount(partials)))
    return emitError() << "lanes and partials must be powers of two";
  if (llvm::any_of(reductionSteps, [](int64_t step) { return step < 1; }))
    return emitError() << "a loop's step must be positive";
  return success();
}

static LogicalResult verifyPlanOn(NestOp nest, PlanAttr plan) {
  unsigned rank = nest.getRank();
  SmallVector<int64_t> tile(rank);
  for (LoopAttr loop : plan.getLoops()) {
    if (loop.getDim() >= rank)
      return nest.emitOpError("has no dimension ") << loop.getDim();
    tile[loop.getDim()] = loop.getStep();
  }
  if (const int64_t *bare = llvm::find(tile, 0); bare != tile.end())
    return nest.emitOpError("has no loop for dimension ")
           << bare - tile.begin();

  llvm::SmallDenseSet<int64_t> across;
  for (int64_t dim : plan.getAcross())
    if (uint64_t(dim) >= rank || !across.insert(dim).second)
      return nest.emitOpError("needs lanes across distinct dimensions of it");
  if (std::optional<uint64_t> dim = nest.getSequentialDim();
      dim && *dim < rank && tile[*dim] != 1)
    return nest.emitOpError(
        "must take its sequential dimension point by point");

  auto reductions = nest.getOps<ReduceOp>();
  size_t reduced =
      reductions.empty() ? 0 : (*reductions.begin()).getExtents().size();
  if (plan.getReductionSteps().size() != reduced ||
      (plan.getPartials() && !reduced))
    return nest.emitOpError("has a plan that does not fit its reduction");

  unsigned accesses = 0;
  nest.walk([&](Operation *op) { accesses += isa<LoadOp, StoreOp>(op); });
  for (PrefetchAttr prefetch : plan.getPrefetches())
    if (prefetch.getAccess() >= accesses)
      return nest.emitOpError("has no access ") << prefetch.getAccess();
  return success();
}

static LogicalResult verifyOptions(Operation *op, DictionaryAttr options) {
  // `cpu`, and the flags from `neon` on, serve a module without `lwk.machine`.
  static constexpr StringLiteral flags[] = {
      "fast",        "fusion",         "threads",     "profile",
      "in_place",    "half_precision", "neon",        "in_order",
      "dot_product", "half_float",     "int8_matrix", "host_fma"};
  for (NamedAttribute option : options) {
    StringRef name = option.getName();
    bool isFlag = llvm::is_contained(flags, name);
    if (!isFlag && name != "cpu")
      return op->emitError() << "there is no option '" << name
                             << "'; the flags are " << ArrayRef(flags);
    if (isFlag ? !isa<BoolAttr>(option.getValue())
               : !isa<StringAttr>(option.getValue()))
      return op->emitError() << "option '" << name << "' must be "
                             << (isFlag ? "true or false" : "a string");
  }
  return success();
}

LogicalResult KernelDialect::verifyOperationAttribute(Operation *op,
                                                      NamedAttribute attr) {
  StringRef name = attr.getName();
  auto demand = [&](StringRef kind) -> LogicalResult {
    return op->emitError() << name << " must be " << kind;
  };
  // Hints.h and Codegen/Passes.h explain those that passes leave for each
  // other.
  static constexpr StringLiteral names[] = {
      "arithmetic",       "entry",      "event",
      "in_bounds",        "in_place",   "machine",
      "offset",           "options",    "plan",
      "range_step",       "slot",       "tile",
      "unordered_stores", "working_set"};
  if (!llvm::is_contained(names, name.split('.').second))
    return op->emitError() << "there is no attribute '" << name << "'";
  if (name == machineAttrName && !isa<MachineAttr>(attr.getValue()))
    return demand("a #lwk.machine");
  if (name == optionsAttrName) {
    auto options = dyn_cast<DictionaryAttr>(attr.getValue());
    return options ? verifyOptions(op, options) : demand("a dictionary");
  }
  if (name == planAttrName) {
    auto plan = dyn_cast<PlanAttr>(attr.getValue());
    if (!plan)
      return demand("a #lwk.plan");
    if (auto nest = dyn_cast<NestOp>(op))
      return verifyPlanOn(nest, plan);
  }
  return success();
}
