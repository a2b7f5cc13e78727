//===- Program.h - Evaluates scalar arithmetic on many inputs ---*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_ARITHMETIC_PROGRAM_H
#define LANEWISE_CODEGEN_ARITHMETIC_PROGRAM_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace lanewise {

/// One value for each input that is tried. An integer is held sign-extended,
/// so true is -1; a float is held as the integer with its bits.
using Column = std::vector<int64_t>;

/// Straight-line arithmetic, translated op for op from a kernel's body.
struct Program {
  // clang-format off
  enum class Opcode : uint8_t {
    Input, Constant, Resize, ExtendUnsigned, Select, Lookup,
    Add, Sub, Mul, Div, Abs, And, Or, Xor, ShiftLeft, ShiftRight, Min, Max,
    Less, LessEqual, Equal, NotEqual,
    RescaleDouble, RescaleSingle, Narrow, DivRound, MulHigh, ShiftRound,
    ShiftSat, Join, AddSat, SubSat, AbsDiff,
    AddFloat, SubFloat, MulFloat, DivFloat, NegFloat, AbsFloat, Fma, Sqrt,
    MinFloat, MaxFloat, CompareFloat, ResizeFloat, ToFloat, ToInteger,
    Floor, Ceil, RoundFloat, Round, LeadingZeros, Trunc,
  };
  // clang-format on

  /// The outcomes that make `CompareFloat` true.
  enum Ordering { IsEqual = 1, IsGreater = 2, IsLess = 4, IsUnordered = 8 };

  struct Instruction {
    Opcode opcode;
    /// The bits of the result. Floats have 32 or 64.
    unsigned width;
    /// The positions of earlier instructions.
    std::vector<unsigned> operands;
    /// A constant, an input's number or a set of orderings; or whether the op
    /// is unsigned, is the rounding `MulHigh`, or rounds ties to even.
    int64_t immediate = 0;
    Column table;
  };

  std::vector<Instruction> instructions;

  /// The last instruction's results. All `inputs` have `size` values. Where the
  /// op's result would be poison, it is arbitrary.
  Column run(const std::vector<Column> &inputs, std::size_t size) const;
};

/// Repeats each value `each` times, and then the whole list `times` times.
Column repeat(const Column &values, std::size_t each, std::size_t times);

/// Whether no value of `a` is more than `tolerance` from that of `b`, as
/// integers of `width` bits.
bool agree(const Column &a, const Column &b, int64_t tolerance = 0,
           unsigned width = 64, bool isUnsigned = false);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_ARITHMETIC_PROGRAM_H
