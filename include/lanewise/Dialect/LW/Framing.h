//===- Framing.h - Where an input lies in a frame ---------------*- C++ -*-===//

#ifndef LANEWISE_DIALECT_LW_FRAMING_H
#define LANEWISE_DIALECT_LW_FRAMING_H

#include "mlir/IR/BuiltinAttributes.h"

#include <optional>

namespace lanewise::lw {

/// How `--image` cuts a model's input from a camera frame. It is an attribute
/// of the frame's first plane, so that the generated header can map boxes from
/// the input back to the frame.
struct Framing {
  enum class Fit : uint8_t { Stretch, Letterbox, Crop };
  /// What the caller gives with each frame.
  enum class Region : uint8_t { None, Box, Affine };

  /// As the flag and the attribute spell them.
  static constexpr llvm::StringLiteral fitNames[] = {"stretch", "letterbox",
                                                     "crop"},
                                       regionNames[] = {"none", "box",
                                                        "affine"};
  static constexpr llvm::StringLiteral attrName = "lw.framing";
  /// No side of a frame or of an input is longer.
  static constexpr int64_t maxSide = 1 << 15;

  mlir::DictionaryAttr toAttr(mlir::MLIRContext *context) const;
  /// Nothing unless `attribute` is one that `toAttr` can give.
  static std::optional<Framing> read(mlir::Attribute attribute);

  /// Whether the frame's rows become the input's columns.
  bool transposes() const { return quarterTurns % 2; }
  /// Whether the input's columns, or its rows, run against the frame's axis.
  bool flipsColumns() const {
    return (quarterTurns == 1 || quarterTurns == 2) != mirrors;
  }
  bool flipsRows() const { return quarterTurns >= 2; }

  std::string format;
  /// A side of the frame is 0 if it is open.
  int64_t frameWidth = 0, frameHeight = 0, inputWidth = 1, inputHeight = 1;
  Fit fit = Fit::Stretch;
  Region region = Region::None;
  /// The frame is turned clockwise, and then mirrored from left to right.
  int64_t quarterTurns = 0;
  bool mirrors = false;
};

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_FRAMING_H
