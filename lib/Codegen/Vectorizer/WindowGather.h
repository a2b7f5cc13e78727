//===- WindowGather.h - Gathers whose pattern changes each turn -*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_WINDOWGATHER_H
#define LANEWISE_CODEGEN_VECTORIZER_WINDOWGATHER_H

#include "Streams.h"

namespace lanewise {

/// A load at indices from a position table, which stay close together but in no
/// fixed pattern. It loads a window of a few registers, and picks the lanes
/// from those. Each turn's window and positions are worked out beforehand.
class WindowGather {
public:
  /// Nothing if the lanes keep one pattern, or lie too far apart.
  static std::optional<WindowGather>
  locate(CodeBuilder &code, const Cursor &cursor, StreamTable &streams,
         lwk::LoadOp load, const Group &group,
         StreamTable::IndexEvaluator evaluateIndex);

  mlir::Value emit(CodeBuilder &code) const;

private:
  struct Window {
    Place start;
    int64_t registers;
    mlir::Value positions;
  };

  mlir::VectorType type;
  /// Each window fills `run` lanes. One pick serves several loads, with `run`
  /// lanes for each, and this load has number `slot` among them.
  int64_t run = 0, slot = 0;
  llvm::SmallVector<Window, 2> windows;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_WINDOWGATHER_H
