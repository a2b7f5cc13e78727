//===- Attempt.cpp - Formulas for one function of bytes -------------------===//

#include "Attempt.h"

using namespace mlir;
using namespace lanewise;
using Kind = RowForm::Kind;

/// A broadcast operand that is used for this many times more points than the
/// other is worth looking up constants for.
static constexpr int64_t reuseForTables = 16;

/// The extension of `x` in `cone`, with its zero point subtracted if the cone
/// does that.
static Value findCentred(const Cone &cone, Value x) {
  Value centred;
  for (Operation *op : cone.getOps()) {
    if (!centred && isa<arith::ExtSIOp, arith::ExtUIOp>(op) &&
        op->getOperand(0) == x)
      centred = op->getResult(0);
    if (!isa<arith::AddIOp, arith::SubIOp>(op))
      continue;
    Operation *extension = op->getOperand(0).getDefiningOp();
    std::optional<int64_t> constant = matchInteger(op->getOperand(1));
    if (constant && int16Range.contains(*constant) &&
        isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(extension) &&
        extension->getOperand(0) == x)
      return op->getResult(0);
  }
  return centred;
}

/// The zero point that `cone` subtracts from `x`, or 0.
static int64_t findPivot(const Cone &cone, Value x) {
  Value centred = findCentred(cone, x);
  Operation *op = centred ? centred.getDefiningOp() : nullptr;
  if (!isa_and_present<arith::AddIOp, arith::SubIOp>(op))
    return 0;
  int64_t constant = *matchInteger(op->getOperand(1));
  return isa<arith::SubIOp>(op) ? constant : -constant;
}

static std::vector<Column> enumerateInputs(size_t inputs, size_t channels) {
  Column bytes(256);
  for (auto [bits, value] : llvm::enumerate(bytes))
    value = static_cast<int8_t>(bits);
  if (inputs == 1)
    return {repeat(bytes, 1, channels)};
  return {repeat(bytes, 1, 256), repeat(bytes, 256, 1)};
}

/// By how many steps a result may be off. Under `--numerics fast` a quantized
/// result may be off by one. A plain integer or a truth value must be exact.
static int64_t getTolerance(const Body &body, const Cone &cone,
                            const Column &results) {
  auto [low, high] = std::ranges::minmax(results);
  bool mayBeOff =
      body.options.fast && high - low > 1 &&
      llvm::any_of(cone.getOps(), llvm::IsaPred<lwk::RescaleOp, lwk::RoundOp>);
  return mayBeOff ? 1 : 0;
}

/// Whether `op`, which makes a byte, shows that the byte has this signedness.
static bool isReadAs(Operation *op, bool isUnsigned, Ranges &ranges) {
  if (auto narrow = dyn_cast<lwk::NarrowOp>(op))
    return narrow.getIsUnsigned() == isUnsigned;
  if (isa<arith::TruncIOp>(op))
    return ranges.fits(op->getOperand(0), 8, isUnsigned);
  return isUnsigned ? isa<arith::MinUIOp, arith::MaxUIOp>(op)
                    : isa<arith::MinSIOp, arith::MaxSIOp>(op);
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
  if (isPair ? tryThreshold() || tryPair(/*maxTerms=*/1) : tryOffset())
    return true;
  bool hasRows = !isPair || yIsBroadcast;
  if (hasRows && (tryRows(Kind::Product, /*twoSided=*/false) ||
                  tryRows(Kind::Slope, /*twoSided=*/false) ||
                  tryRows(Kind::FineSlope, /*twoSided=*/false) ||
                  tryRows(Kind::Slope, /*twoSided=*/true)))
    return true;
  if (function.getRowCount() > 1)
    return (hasRows && tryRows(Kind::FineSlope, /*twoSided=*/true)) ||
           (isPair &&
            (tryPair(/*maxTerms=*/4) ||
             tryPair(/*maxTerms=*/2, /*leeway=*/0x1p-14) ||
             tryPair(/*maxTerms=*/3, /*leeway=*/0x1p-18) || tryQuotient()));
  // A table takes the fewest instructions, which suits an in-order core. Others
  // split a look-up into a step for about every 20 entries, so segments can
  // beat a long table.
  if (!body.options.neon || body.options.inOrder)
    return tryTable(128) || tryTable(256);
  return tryTable(64) || trySegments(/*excessBits=*/1) || tryTable(128) ||
         trySegments(/*excessBits=*/2) || tryTable(192) || tryTable(256);
}

Value Attempt::correct(Value candidate, const Column &results) {
  // The misses go into a hash table of one register, keyed by the low bits of x
  // or of y.
  constexpr int64_t slots = 16;
  for (size_t hashed : {0, 1}) {
    Column xs(slots), ys(slots), errors(slots);
    bool collides = results.size() != expected.size();
    for (size_t i = 0; i < results.size() && !collides; ++i) {
      if (results[i] == expected[i])
        continue;
      size_t slot = columns[hashed][i] & (slots - 1);
      collides = errors[slot] != 0;
      xs[slot] = columns[0][i];
      ys[slot] = columns[1][i];
      errors[slot] = expected[i] - results[i];
    }
    if (collides)
      continue;
    Value slot = b.bitAnd(inputs[hashed], slots - 1);
    auto read = [&](const Column &table) {
      return b.lookup(slot, toAttribute(table, b.getI8Type()));
    };
    Value xMisses = b.equal(read(xs), inputs[0]);
    Value misses = b.bitAnd(xMisses, b.equal(read(ys), inputs[1]));
    return b.add(candidate, b.select(misses, read(errors), 0));
  }
  return nullptr;
}

bool Attempt::prove(Value candidate, StringRef name, bool mayCorrect) {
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
  // `function` only guesses whether the result is unsigned. With a wrong guess,
  // 127 and -128 would pass for one step apart.
  auto isRight = [&] {
    return agree(results, expected, function.tolerance, 8, isUnsigned) &&
           (isReadAs(root, isUnsigned, body.ranges) ||
            agree(results, expected, function.tolerance, 8, !isUnsigned));
  };
  Value corrected =
      mayCorrect && !isRight() ? correct(clamped, results) : nullptr;
  if (corrected) {
    clamped = corrected;
    results = evaluate(clamped, inputs, columns, cone.getChannels());
  }
  if (!isRight()) {
    body.eraseIfDead(clamped.getDefiningOp());
    return false;
  }
  body.note(name);
  if (corrected)
    body.note("corrected");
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
               names[static_cast<int>(kind)][twoSided ? 1 : 0]);
}

Value Attempt::addProduct(Value sum, Value byte, bool isUnsigned,
                          int64_t factor) {
  Value wide = b.resize(byte, 16, isUnsigned);
  return isUnsigned && factor < 0 ? b.sub(sum, b.mul(wide, -factor))
                                  : b.add(sum, b.mul(wide, factor));
}

bool Attempt::tryPair(unsigned maxTerms, double leeway) {
  std::optional<PairForm> form = findPairForm(function, maxTerms, leeway);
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
                                         : "byte digits",
               /*mayCorrect=*/leeway > 0);
}

/// If the result is a truth value that changes once as one byte grows, compares
/// that byte with a threshold that the other byte looks up.
bool Attempt::tryThreshold() {
  if (function.least != 0 || function.greatest != 1)
    return false;
  using enum arith::CmpIPredicate;
  for (size_t swept : {0, 1}) {
    bool isUnsigned = swept ? function.yIsUnsigned : function.xIsUnsigned;
    Interval values = getTypeRange(8, isUnsigned);
    Column trues(256);
    for (auto [other, result] : llvm::zip(columns[1 - swept], expected))
      trues[other & 255] += result;
    // Each predicate's threshold for `count` truths is `start + sign * count`.
    for (auto [predicate, start, sign] :
         {std::tuple(isUnsigned ? ugt : sgt, values.high, -1),
          std::tuple(isUnsigned ? uge : sge, values.high + 1, -1),
          std::tuple(isUnsigned ? ult : slt, values.low, 1),
          std::tuple(isUnsigned ? ule : sle, values.low - 1, 1)}) {
      Column thresholds;
      for (int64_t count : trues)
        thresholds.push_back(start + sign * count);
      if (!llvm::all_of(thresholds,
                        [&](int64_t t) { return values.contains(t); }))
        continue;
      Value threshold =
          b.lookup(inputs[1 - swept], toAttribute(thresholds, b.getI8Type()));
      Value holds =
          arith::CmpIOp::create(b, predicate, inputs[swept], threshold);
      if (prove(b.resize(holds, 8, /*isUnsigned=*/true), "threshold")) {
        rest = threshold.getDefiningOp();
        return true;
      }
    }
  }
  return false;
}

/// The float division gives an infinity or NaN for a divisor of zero, which
/// rounding takes to the end of the range or to zero.
bool Attempt::tryQuotient() {
  Value x = findCentred(cone, inputs[0]), y = findCentred(cone, inputs[1]);
  if (!x || !y)
    return false;
  // A quotient jumps between its extremes, which misleads the guess at whether
  // it is unsigned. So try both.
  for (auto [top, bottom, isUnsigned] :
       {std::tuple(x, y, false), {y, x, false}, {x, y, true}, {y, x, true}}) {
    Column results = expected;
    for (int64_t &result : results)
      result = isUnsigned ? result & 255 : result;
    std::optional<RatioForm> form =
        findRatioForm(evaluate(top, inputs, columns),
                      evaluate(bottom, inputs, columns), results);
    if (!form)
      continue;
    auto toFloat = [&](Value value) -> Value {
      return arith::SIToFPOp::create(b, b.getF32Type(), value);
    };
    Value scaled = b.mul(toFloat(top), form->factor);
    Value steps =
        lwk::RoundOp::create(b, b.getI32Type(), lwk::Ties::Away,
                             b.binary<arith::DivFOp>(scaled, toFloat(bottom)));
    function.resultIsUnsigned = isUnsigned;
    function.least = std::ranges::min(results);
    function.greatest = std::ranges::max(results);
    return prove(
        b.narrow(b.addSat(b.narrow(steps, 16), form->offset), 8, isUnsigned),
        "float quotient", /*mayCorrect=*/true);
  }
  return false;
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
