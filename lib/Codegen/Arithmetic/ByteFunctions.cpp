//===- ByteFunctions.cpp - Builds and proves formulas for bytes -----------===//

#include "Body.h"
#include "Cone.h"
#include "lanewise/Codegen/Arithmetic/ByteSearch.h"

using namespace mlir;
using namespace lanewise;
using Kind = RowForm::Kind;

/// From this reuse on, looking up the constants for a broadcast operand's value
/// costs less than they save.
static constexpr int64_t reuseForTables = 16;
/// Below this reuse, a constant byte is an operand like any other.
static constexpr int64_t reuseForChannels = 4;
static constexpr size_t maxChannels = 2048, maxCuts = 16;

//===----------------------------------------------------------------------===//
// Finding the inputs
//===----------------------------------------------------------------------===//

static bool isByte(Value value) { return value.getType().isInteger(8); }

static bool isConstantPerChannel(Value value, Operation *root) {
  auto load = value.getDefiningOp<lwk::LoadOp>();
  std::optional<Channels> channels = load ? Channels::of(load) : std::nullopt;
  return channels && channels->size() <= maxChannels &&
         (!isByte(value) || channels->size() == 1 ||
          getReuse(value, root) >= reuseForChannels);
}

/// Adds the nearest bytes that `op` depends on. Fails on any other source.
static bool collectBytes(Operation *op, Operation *root,
                         SetVector<Value> &bytes, DenseSet<Value> &seen) {
  return isEvaluable(op) && llvm::all_of(op->getOperands(), [&](Value operand) {
           if (!seen.insert(operand).second || matchInteger(operand) ||
               matchFloat(operand) || isConstantPerChannel(operand, root))
             return true;
           if (!isByte(operand))
             return collectBytes(operand.getDefiningOp(), root, bytes, seen);
           bytes.insert(operand);
           return true;
         });
}

/// The sets of one or two bytes that `root` is a function of, the nearest
/// first.
static SmallVector<SmallVector<Value, 2>> findCuts(Operation *root) {
  SmallVector<SmallVector<Value, 2>> cuts;
  SetVector<Value> bytes;
  DenseSet<Value> seen;
  if (!collectBytes(root, root, bytes, seen))
    return cuts;
  for (size_t step = 0; step < maxCuts; ++step) {
    if (bytes.size() == 1 || bytes.size() == 2)
      cuts.emplace_back(bytes.getArrayRef());
    // The latest goes first, so that paths from one byte meet again.
    Operation *latest = nullptr;
    for (Value byte : bytes) {
      Operation *op = byte.getDefiningOp();
      SetVector<Value> ignored;
      DenseSet<Value> visited;
      if (op && op->getBlock() == root->getBlock() &&
          (!latest || latest->isBeforeInBlock(op)) &&
          collectBytes(op, root, ignored, visited))
        latest = op;
    }
    if (!latest)
      break;
    bytes.remove(latest->getResult(0));
    collectBytes(latest, root, bytes, seen);
  }
  return cuts;
}

/// Whether `op` costs more than any formula that could replace it.
static bool isCostly(Operation *op) {
  if (auto lookup = dyn_cast<lwk::LookupOp>(op))
    return lookup.getTable().size() > 128;
  return isa<lwk::RescaleOp, lwk::MulHighOp, lwk::DivRoundOp, arith::DivSIOp,
             arith::DivUIOp>(op) ||
         isa<FloatType>(op->getOperand(0).getType());
}

/// The zero point that `cone` takes from `x`, or zero.
static int64_t findPivot(const Cone &cone, Value x) {
  for (Operation *op : cone.getOps()) {
    if (!isa<arith::AddIOp, arith::SubIOp>(op))
      continue;
    Operation *extension = op->getOperand(0).getDefiningOp();
    std::optional<int64_t> constant = matchInteger(op->getOperand(1));
    if (constant && int16Range.contains(*constant) &&
        isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(extension) &&
        extension->getOperand(0) == x)
      return isa<arith::SubIOp>(op) ? *constant : -*constant;
  }
  return 0;
}

//===----------------------------------------------------------------------===//
// Trying formulas
//===----------------------------------------------------------------------===//

namespace {
/// The search for one root and one set of inputs.
class Attempt {
public:
  /// `inputs` are x, and then y if there is one.
  Attempt(Body &body, Operation *root, const Cone &cone,
          ArrayRef<Value> inputs);
  bool run();

private:
  bool tryOffset();
  bool tryRows(Kind kind, bool twoSided);
  bool tryPair(unsigned maxTerms);
  bool trySegments(unsigned excessBits);
  bool tryTable(int64_t maxEntries);

  /// The constant of the current row, which is a channel or a value of y.
  Value buildPerRow(const Column &values, unsigned width);
  Value addProduct(Value sum, Value byte, bool isUnsigned, int64_t factor);
  Value buildNarrowing(Value sum, Narrowing narrowing);
  Value clampX(int64_t low, int64_t high) {
    return b.min(b.max(inputs[0], low, function.xIsUnsigned), high,
                 function.xIsUnsigned);
  }

  /// Clamps `candidate`, and takes it if it is right on every input.
  bool prove(Value candidate, StringRef name);

  Body &body;
  Operation *root;
  const Cone &cone;
  ArrayRef<Value> inputs;
  LaneBuilder b;
  std::vector<Column> columns;
  Column expected;
  ByteFunction function;
  bool yIsBroadcast;
};
} // namespace

static std::vector<Column> enumerateInputs(size_t inputs, size_t channels) {
  Column bytes(256);
  for (auto [bits, value] : llvm::enumerate(bytes))
    value = static_cast<int8_t>(bits);
  if (inputs == 1)
    return {repeat(bytes, 1, channels)};
  return {repeat(bytes, 1, 256), repeat(bytes, 256, 1)};
}

/// Only a quantized result may be a step off: not a plain integer, nor a truth
/// value that was computed from quantized ones.
static int64_t getTolerance(const Body &body, const Cone &cone,
                            const Column &results) {
  auto [low, high] = std::ranges::minmax(results);
  return body.options.fast && high - low > 1 &&
         llvm::any_of(cone.getOps(),
                      llvm::IsaPred<lwk::RescaleOp, lwk::RoundOp>);
}

Attempt::Attempt(Body &body, Operation *root, const Cone &cone,
                 ArrayRef<Value> inputs)
    : body(body), root(root), cone(cone), inputs(inputs), b(root),
      columns(enumerateInputs(inputs.size(), cone.getChannels().size())),
      expected(cone.evaluate(cone.getChannels(), columns)),
      function(expected, getTolerance(body, cone, expected)),
      yIsBroadcast(inputs.size() == 2 &&
                   getReuse(inputs[1], root) / reuseForTables >=
                       getReuse(inputs[0], root)) {}

bool Attempt::run() {
  bool isPair = inputs.size() == 2;
  if (isPair ? tryPair(/*maxTerms=*/1) : tryOffset())
    return true;
  bool hasRows = !isPair || yIsBroadcast;
  if (hasRows &&
      (tryRows(Kind::Product, false) || tryRows(Kind::Slope, false) ||
       tryRows(Kind::FineSlope, false) || tryRows(Kind::Slope, true)))
    return true;
  if (function.getRowCount() > 1)
    return (hasRows && tryRows(Kind::FineSlope, true)) ||
           (isPair && tryPair(/*maxTerms=*/4));
  // An in-order core issues a table's fewer instructions sooner. The others
  // split a look-up into a step for about every 20 entries.
  if (!body.options.neon || body.options.inOrder)
    return tryTable(128) || tryTable(256);
  return tryTable(64) || trySegments(/*excessBits=*/1) || tryTable(128) ||
         trySegments(/*excessBits=*/2) || tryTable(192) || tryTable(256);
}

bool Attempt::prove(Value candidate, StringRef name) {
  bool isUnsigned = function.resultIsUnsigned;
  Column results = evaluate(candidate, inputs, columns, cone.getChannels());
  auto asRead = [&](int64_t x) { return isUnsigned ? x & 255 : x; };
  Value clamped = candidate;
  if (llvm::any_of(results,
                   [&](int64_t x) { return asRead(x) < function.least; }))
    clamped = b.max(clamped, function.least, isUnsigned);
  if (llvm::any_of(results,
                   [&](int64_t x) { return asRead(x) > function.greatest; }))
    clamped = b.min(clamped, function.greatest, isUnsigned);
  if (clamped != candidate)
    results = evaluate(clamped, inputs, columns, cone.getChannels());
  if (!agree(results, expected, function.tolerance, 8, isUnsigned)) {
    body.eraseIfDead(clamped.getDefiningOp());
    return false;
  }
  body.note(name);
  if (results != expected)
    body.note("within one step");
  body.replace(root->getResult(0), clamped);
  return true;
}

Value Attempt::buildPerRow(const Column &values, unsigned width) {
  Type type = b.getIntegerType(width);
  if (inputs.size() == 1 || llvm::all_equal(values))
    return cone.getChannels().build(b, values, type);
  return b.lookup(inputs[1], toAttribute(values, type));
}

Value Attempt::buildNarrowing(Value sum, Narrowing narrowing) {
  Value whole = b.shr(sum, narrowing.shift);
  return narrowing.saturates ? b.narrow(whole, 8, function.resultIsUnsigned)
                             : b.resize(whole, 8);
}

bool Attempt::tryOffset() {
  std::optional<OffsetForm> form = findOffsetForm(function);
  if (!form)
    return false;
  return prove(b.add(clampX(form->low, form->high), form->offset), "offset");
}

bool Attempt::tryRows(Kind kind, bool twoSided) {
  Value x = inputs[0], term;
  bool isUnsigned = function.xIsUnsigned;
  Interval xs = getTypeRange(8, isUnsigned);
  int64_t pivot = std::clamp(findPivot(cone, x), xs.low, xs.high);
  // Tables of 16-bit slopes would take too much room, and too many registers.
  bool sharesSlope = inputs.size() == 2 && kind != Kind::Product;
  std::optional<RowForm> form =
      findRowForm(function, kind,
                  twoSided ? std::optional(pivot) : std::nullopt, sharesSlope);
  if (!form)
    return false;

  if (kind == Kind::Product) {
    // A negative factor of an unsigned byte takes a 16-bit multiply.
    bool isByte = llvm::all_of(
        form->factor, [&](int64_t factor) { return xs.contains(factor); });
    Value factor =
        b.resize(buildPerRow(form->factor, isByte ? 8 : 16), 16, isUnsigned);
    term = b.mul(b.resize(x, 16, isUnsigned), factor);
  } else {
    Value centred = isUnsigned ? b.bitXor(x, 128) : x;
    Value fine = buildPerRow(form->fine, 8);
    if (twoSided) {
      Value isBelow = b.less(centred, pivot - xs.low + INT8_MIN);
      fine = b.select(isBelow, buildPerRow(form->fineBelow, 8), fine);
    }
    if (kind == Kind::Slope) {
      term = b.join(centred, fine);
    } else {
      Value factor = b.resize(buildPerRow(form->factor, 8), 16);
      term = b.mul(b.resize(centred, 16), factor);
      term = b.add(term, b.resize(fine, 16, /*isUnsigned=*/true));
    }
    term = b.mulHigh(term, buildPerRow(form->slope, 16), form->rounding);
  }
  Value offset = buildPerRow(form->offset, 16);
  Value sum =
      form->narrowing.saturates ? b.addSat(term, offset) : b.add(term, offset);
  static constexpr StringLiteral names[][2] = {
      {"8-bit slope", ""},
      {"16-bit slope", "two-sided 16-bit slope"},
      {"23-bit slope", "two-sided 23-bit slope"}};
  return prove(buildNarrowing(sum, form->narrowing),
               names[static_cast<int>(kind)][twoSided]);
}

Value Attempt::addProduct(Value sum, Value byte, bool isUnsigned,
                          int64_t factor) {
  Value wide = b.resize(byte, 16, isUnsigned);
  return isUnsigned && factor < 0 ? b.sub(sum, b.mul(wide, -factor))
                                  : b.add(sum, b.mul(wide, factor));
}

bool Attempt::tryPair(unsigned maxTerms) {
  std::optional<PairForm> form = findPairForm(function, maxTerms);
  if (!form)
    return false;
  Value zero = b.get(b.getI16Type(), 0), sum = zero;
  for (const PairTerm &term : form->terms) {
    if (sum != zero)
      sum = form->scale ? b.mulHigh(sum, *form->scale, /*rounding=*/false)
                        : b.shr(sum, 8);
    // A broadcast y's share is a value of its own, which loops can hoist.
    // Otherwise the offset comes last, where it can move past a maximum.
    if (getReuse(inputs[1], root) > getReuse(inputs[0], root)) {
      Value share =
          b.add(addProduct(zero, inputs[1], function.yIsUnsigned, term.yFactor),
                term.offset);
      sum = addProduct(b.add(sum, share), inputs[0], function.xIsUnsigned,
                       term.xFactor);
    } else {
      sum = addProduct(sum, inputs[0], function.xIsUnsigned, term.xFactor);
      sum =
          b.add(addProduct(sum, inputs[1], function.yIsUnsigned, term.yFactor),
                term.offset);
    }
  }
  return prove(buildNarrowing(sum, form->narrowing),
               form->scale               ? "scaled plane"
               : form->terms.size() == 1 ? "8-bit plane"
                                         : "byte digits");
}

bool Attempt::trySegments(unsigned excessBits) {
  std::optional<SegmentForm> form = findSegmentForm(function, excessBits);
  if (!form)
    return false;
  Value segment = b.shr(inputs[0], 3, /*isUnsigned=*/true),
        step = b.bitAnd(inputs[0], 7);
  auto read = [&](const SegmentForm::Table &table) {
    return b.lookup(segment, toAttribute(Column(table.begin(), table.end()),
                                         b.getI8Type()));
  };
  Value line = b.mul(read(form->slope), step);
  line =
      b.shr(b.add(read(form->start), line), form->shift, /*isUnsigned=*/true);
  Value sum = b.add(read(form->base), line);
  for (auto [bit, table] : llvm::enumerate(form->excess)) {
    Value atTop = b.shl(read(table), step);
    sum = b.add(sum, b.shr(bit == 0 ? atTop : b.bitAnd(atTop, 128), 7 - bit,
                           /*isUnsigned=*/true));
  }
  return prove(sum, "segments");
}

bool Attempt::tryTable(int64_t maxEntries) {
  if (maxEntries == 256)
    return prove(b.lookup(inputs[0], toAttribute(expected, b.getI8Type())),
                 "table");
  auto [low, high] = function.getWindow();
  if (high - low >= maxEntries)
    return false;
  Column entries;
  for (int64_t x = low; x <= high; ++x)
    entries.push_back(function.at(0, x));
  return prove(b.lookup(b.sub(clampX(low, high), low),
                        toAttribute(entries, b.getI8Type())),
               "short table");
}

void lanewise::searchByteFunctions(Body &body) {
  auto search = [&](Operation *root) {
    if (root->getNumResults() != 1 || !isByte(root->getResult(0)))
      return;
    auto cuts = findCuts(root);
    for (SmallVector<Value, 2> &inputs : llvm::reverse(cuts)) {
      bool isLongPair = inputs.size() == 2 && &inputs != &cuts.front();
      if (isLongPair && body.budget.longPairFailures == 0)
        continue;
      if (inputs.size() == 2 &&
          getReuse(inputs[0], root) > getReuse(inputs[1], root))
        std::swap(inputs[0], inputs[1]);
      std::optional<Cone> cone = Cone::of(root->getResult(0), inputs);
      if (!cone ||
          cone->getChannels().size() > (inputs.size() == 1 ? maxChannels : 1) ||
          llvm::none_of(cone->getOps(), isCostly))
        continue;
      if (Attempt(body, root, *cone, inputs).run())
        return;
      body.budget.longPairFailures -= isLongPair;
    }
  };
  body.forEach(search, /*backward=*/true);
}
