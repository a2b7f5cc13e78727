//===- Program.cpp - Evaluates scalar arithmetic on many inputs -----------===//

#include "lanewise/Codegen/Arithmetic/Program.h"

#include "lanewise/Codegen/Arithmetic/Half.h"
#include "lanewise/Dialect/Kernel/ScalarSemantics.h"

#include <array>
#include <bit>

using namespace lanewise;
using namespace lanewise::lwk::scalar;

/// Inputs are evaluated in batches of this size, so that all values stay in the
/// cache.
static constexpr size_t batchSize = 256;
using Batch = std::array<int64_t, batchSize>;

static double toReal(int64_t bits, unsigned width) {
  if (width == 16)
    return fromHalf(bits);
  return width == 32 ? std::bit_cast<float>(static_cast<int32_t>(bits))
                     : std::bit_cast<double>(bits);
}

template <typename Number>
static int64_t fromReal(Number x, unsigned width) {
  if (width == 16)
    return toHalf(static_cast<double>(x));
  return width == 32 ? std::bit_cast<int32_t>(static_cast<float>(x))
                     : std::bit_cast<int64_t>(static_cast<double>(x));
}

static int64_t divide(int64_t a, int64_t b, unsigned width, bool isUnsigned) {
  if (b == 0)
    return 0;
  if (isUnsigned)
    return asUnsigned(a, width) / asUnsigned(b, width);
  return b == -1 ? -static_cast<uint64_t>(a) : a / b;
}

static int orderingOf(double a, double b) {
  return a == b  ? Program::IsEqual
         : a > b ? Program::IsGreater
         : a < b ? Program::IsLess
                 : Program::IsUnordered;
}

namespace {
/// One instruction at work on one batch.
struct Step {
  const Program::Instruction &instruction;
  std::array<const Batch *, 3> operands;
  /// The bits of the first operand.
  unsigned from;
  Batch &result;

  /// `compute` gets three operands, and ignores those that the op lacks. Its
  /// result wraps.
  template <typename Compute>
  void onIntegers(Compute compute) const {
    for (size_t i = 0; i < batchSize; ++i)
      result[i] =
          wrap(compute((*operands[0])[i], (*operands[1])[i], (*operands[2])[i]),
               instruction.width);
  }

  /// Computing an f32 in f64 and rounding again is exact for the basic ops.
  template <typename Compute>
  void onReals(Compute compute) const {
    onIntegers([&](int64_t a, int64_t b, int64_t c) {
      return fromReal(
          compute(toReal(a, from), toReal(b, from), toReal(c, from)),
          instruction.width);
    });
  }

  void run() const;
};
} // namespace

void Step::run() const {
  using enum Program::Opcode;
  using I = int64_t;
  using U = uint64_t;
  const unsigned width = instruction.width;
  const bool flag = instruction.immediate != 0;
  // Sign extension keeps the order of unsigned integers.
  auto less = [flag](I a, I b) { return flag ? U(a) < U(b) : a < b; };

  switch (instruction.opcode) {
  case Input:
    return;
  case Constant:
    return result.fill(instruction.immediate);
  case Resize:
    return onIntegers([](I a, auto...) { return a; });
  case ExtendUnsigned:
    return onIntegers([&](I a, auto...) { return asUnsigned(a, from); });
  case Select:
    return onIntegers([](I a, I b, I c) { return a ? b : c; });
  case Lookup:
    return onIntegers([&](I a, auto...) {
      U index = asUnsigned(a, from);
      return index < instruction.table.size() ? instruction.table[index] : 0;
    });
  case Add:
    return onIntegers([](U a, U b, I) { return a + b; });
  case Sub:
    return onIntegers([](U a, U b, I) { return a - b; });
  case Mul:
    return onIntegers([](U a, U b, I) { return a * b; });
  case Div:
    return onIntegers([&](I a, I b, I) { return divide(a, b, width, flag); });
  case Abs:
    return onIntegers([](I a, auto...) { return absDiff(a, 0, 64, false); });
  case LeadingZeros:
    return onIntegers([&](I a, auto...) -> I {
      return std::countl_zero(asUnsigned(a, width)) - (64 - width);
    });
  case And:
    return onIntegers([](I a, I b, I) { return a & b; });
  case Or:
    return onIntegers([](I a, I b, I) { return a | b; });
  case Xor:
    return onIntegers([](I a, I b, I) { return a ^ b; });
  case ShiftLeft:
    return onIntegers([](I a, I b, I) { return a << (b & 63); });
  case ShiftRight:
    return onIntegers([&](I a, I b, I) {
      return flag ? I(asUnsigned(a, width) >> (b & 63)) : a >> (b & 63);
    });
  case Min:
    return onIntegers([&](I a, I b, I) { return std::min(a, b, less); });
  case Max:
    return onIntegers([&](I a, I b, I) { return std::max(a, b, less); });
  case Less:
    return onIntegers([&](I a, I b, I) { return less(a, b); });
  case LessEqual:
    return onIntegers([&](I a, I b, I) { return !less(b, a); });
  case Equal:
    return onIntegers([](I a, I b, I) { return a == b; });
  case NotEqual:
    return onIntegers([](I a, I b, I) { return a != b; });

  case RescaleDouble:
    return onIntegers(rescaleDouble);
  case RescaleSingle:
    return onIntegers(
        [&](I a, I b, I c) { return rescaleSingle(a, b, c, width); });
  case Narrow:
    return onIntegers([&](I a, auto...) { return narrow(a, width, flag); });
  case DivRound:
    return onIntegers([](I a, I b, I) { return divRound(a, b); });
  case MulHigh:
    return onIntegers([&](I a, I b, I) { return mulHigh(a, b, width, flag); });
  case ShiftRound:
    return onIntegers([](I a, I b, I) { return shiftRound(a, b); });
  case ShiftSat:
    return onIntegers([&](I a, I b, I) { return shiftSat(a, b, width); });
  case Join:
    return onIntegers([&](I a, I b, I) { return join(a, b, width); });
  case AddSat:
    return onIntegers([&](I a, I b, I) { return addSat(a, b, width, flag); });
  case SubSat:
    return onIntegers([&](I a, I b, I) { return subSat(a, b, width, flag); });
  case AbsDiff:
    return onIntegers([&](I a, I b, I) { return absDiff(a, b, width, flag); });

  case AddFloat:
    return onReals([](double a, double b, double) { return a + b; });
  case SubFloat:
    return onReals([](double a, double b, double) { return a - b; });
  case MulFloat:
    return onReals([](double a, double b, double) { return a * b; });
  case DivFloat:
    return onReals([](double a, double b, double) { return a / b; });
  case NegFloat:
    return onReals([](double a, auto...) { return -a; });
  case AbsFloat:
    return onReals([](double a, auto...) { return std::fabs(a); });
  case Fma:
    return onReals([&](double a, double b, double c) {
      return width == 32 ? std::fmaf(a, b, c) : std::fma(a, b, c);
    });
  case Sqrt:
    return onReals([](double a, auto...) { return std::sqrt(a); });
  case MinFloat:
    return onReals([](double a, double b, double) {
      return std::isnan(a) || a < b || (a == b && std::signbit(a)) ? a : b;
    });
  case MaxFloat:
    return onReals([](double a, double b, double) {
      return std::isnan(a) || a > b || (a == b && std::signbit(b)) ? a : b;
    });
  case CompareFloat:
    return onIntegers([&](I a, I b, I) {
      return (orderingOf(toReal(a, from), toReal(b, from)) &
              instruction.immediate) != 0;
    });
  case ResizeFloat:
    return onReals([](double a, auto...) { return a; });
  case ToFloat:
    return onIntegers([&](I a, auto...) {
      return flag ? fromReal(asUnsigned(a, from), width) : fromReal(a, width);
    });
  case ToInteger:
    return onIntegers([&](I a, auto...) {
      double x = toReal(a, from);
      return std::fabs(x) < 0x1p63 ? I(x) : INT64_MIN;
    });
  case Floor:
    return onReals([](double a, auto...) { return std::floor(a); });
  case Ceil:
    return onReals([](double a, auto...) { return std::ceil(a); });
  case Trunc:
    return onReals([](double a, auto...) { return std::trunc(a); });
  case RoundFloat:
    return onReals([&](double a, auto...) {
      return flag ? std::nearbyint(a) : std::round(a);
    });
  case Round:
    return onIntegers(
        [&](I a, auto...) { return roundToInt32(toReal(a, from), flag); });
  }
}

Column Program::run(const std::vector<Column> &inputs, size_t size) const {
  std::vector<Batch> values(instructions.size());
  const Batch unused{};
  Column results(size);
  for (size_t first = 0; first < size; first += batchSize) {
    size_t count = std::min(batchSize, size - first);
    for (size_t position = 0; position < instructions.size(); ++position) {
      const Instruction &instruction = instructions[position];
      if (instruction.opcode == Opcode::Input) {
        std::copy_n(&inputs[instruction.immediate][first], count,
                    values[position].begin());
        continue;
      }
      Step step{instruction, {&unused, &unused, &unused}, 0, values[position]};
      for (size_t i = 0; i < instruction.operands.size(); ++i)
        step.operands[i] = &values[instruction.operands[i]];
      if (!instruction.operands.empty())
        step.from = instructions[instruction.operands[0]].width;
      step.run();
    }
    std::copy_n(values.back().begin(), count, &results[first]);
  }
  return results;
}

Column lanewise::repeat(const Column &values, size_t each, size_t times) {
  Column result;
  result.reserve(values.size() * each * times);
  for (size_t time = 0; time < times; ++time)
    for (int64_t value : values)
      result.insert(result.end(), each, value);
  return result;
}

bool lanewise::agree(const Column &a, const Column &b, int64_t tolerance,
                     unsigned width, bool isUnsigned) {
  return std::ranges::equal(a, b, [&](int64_t x, int64_t y) {
    return asUnsigned(absDiff(x, y, width, isUnsigned), width) <=
           static_cast<uint64_t>(tolerance);
  });
}
