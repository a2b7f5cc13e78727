//===- BodyEmitter.h - A scalar body on groups of lanes ---------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_BODYEMITTER_H
#define LANEWISE_CODEGEN_VECTORIZER_BODYEMITTER_H

#include "Memory.h"
#include "WindowGather.h"

namespace lanewise {

/// Emits the values of a body for the groups of one block of straight-line
/// code, each when it is first asked for. A value that is the same in all lanes
/// and depends on no load stays a scalar.
class BodyEmitter {
public:
  /// `roots` are the values that will be asked for. Their loads are located at
  /// once, so that neighbouring groups can share them.
  BodyEmitter(CodeBuilder &code, const Cursor &cursor,
              llvm::ArrayRef<Group> groups, mlir::ValueRange roots);

  mlir::Value emit(mlir::Value value, size_t group);
  mlir::Value emitVector(mlir::Value value, size_t group);
  /// Where `value` is loaded from, or nothing if it is computed.
  llvm::ArrayRef<Place> getOrigins(mlir::Value value, size_t group) const;
  Loader &getLoader() { return loader; }
  /// Supplies a value that is computed elsewhere.
  void bind(mlir::Value value, size_t group, mlir::Value emitted);

private:
  /// What is known about a group, or about one point in scalar registers.
  struct Frame {
    Frame(Group group, bool scalar) : group(std::move(group)), scalar(scalar) {}

    Group group;
    bool scalar;
    llvm::SmallDenseMap<mlir::Value, mlir::Value, 8> values;
    llvm::SmallDenseMap<mlir::Operation *, llvm::SmallVector<Place>> places;
    llvm::DenseMap<mlir::Operation *, WindowGather> gathers;
  };

  mlir::Value emitScalar(mlir::Value value, const Point &point);
  void locateLoad(lwk::LoadOp load, Frame &frame);
  llvm::SmallVector<Place> locate(lwk::LoadOp load, const Group &group,
                                  mlir::Type wordType = nullptr);
  bool isWhole(lwk::WordOp word, const Group &group);
  void locateWord(lwk::WordOp word, Frame &frame);
  mlir::Value emitWord(lwk::WordOp word, Frame &frame);
  mlir::Value emit(mlir::Value value, Frame &frame);
  mlir::Value emitIndex(lwk::IndexOp index, mlir::Type type,
                        const Group &group);
  mlir::Value emitInside(lwk::InsideOp inside, const Group &group);
  mlir::Value emitElementwise(mlir::Operation *op, Frame &frame);

  CodeBuilder &code;
  const Cursor &cursor;
  StreamTable streams;
  Loader loader;
  llvm::SmallVector<Frame, 0> frames;
  llvm::DenseMap<mlir::Operation *, bool> contiguousWords;
};

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_BODYEMITTER_H
