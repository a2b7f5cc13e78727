//===- Limits.h - The largest models that are taken -------------*- C++ -*-===//
//
// docs/limits.md states these. Each is checked before the work or the memory
// that it bounds is spent.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_LIMITS_H
#define LANEWISE_LIMITS_H

#include <cstdint>

namespace lanewise::lw {

/// A tensor's. These keep all size arithmetic far from overflow.
constexpr int64_t kMaxRank = 16;
constexpr int64_t kMaxElements = int64_t{1} << 40;
/// Ops in a file, and in its graph once calls are inlined.
constexpr int64_t kMaxOps = 100'000;
/// Inputs of a model, and likewise its outputs.
constexpr int64_t kMaxPorts = 10'000;
/// Brackets, regions, attributes or calls, one inside another.
constexpr int64_t kMaxNesting = 256;
/// The size of a model's file.
constexpr int64_t kMaxFileBytes = int64_t{1} << 32;
/// A constant that a file only describes, such as a splat, a range or a table
/// of indices, is written out if it has at most so many elements.
constexpr int64_t kMaxExpandedElements = int64_t{1} << 24;

} // namespace lanewise::lw

#endif // LANEWISE_LIMITS_H
