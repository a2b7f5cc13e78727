//===- Tail.h - The offset, clamp and narrowing that end an op --*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_ARITHMETIC_TAIL_H
#define LANEWISE_LIB_CODEGEN_ARITHMETIC_TAIL_H

#include "Body.h"

namespace lanewise {

/// A chain of ops that makes `result` the low bits of `clamp(source + offset,
/// limits)`. The source and each value in between have only one use.
struct Tail {
  /// The longest such chain from `source`, if one ends in a narrower type.
  static std::optional<Tail> follow(mlir::Value source, Ranges &ranges);

  /// Whether `buildFromFixedPoint` applies.
  bool endsInByte() const;
  /// The result, for a source that is `fixed / 2^fractionBits` rounded with
  /// ties up. `fixed` is an i32, which may have saturated.
  mlir::Value buildFromFixedPoint(LaneBuilder &b, mlir::Value fixed,
                                  unsigned fractionBits) const;
  static constexpr unsigned minFractionBits = 17, maxFractionBits = 23;

  /// The result in the fewest instructions.
  mlir::Value build(LaneBuilder &b, Ranges &ranges) const;

  /// The sources beyond which the result no longer changes.
  Interval getDistinctSources() const { return limits + -offset; }

  mlir::Value source, result;
  Interval sources;
  int64_t offset;
  Interval limits;

private:
  bool isUnsigned() const;
  mlir::Value clampSaturated(LaneBuilder &b, mlir::Value saturated) const;
};

} // namespace lanewise

#endif // LANEWISE_LIB_CODEGEN_ARITHMETIC_TAIL_H
