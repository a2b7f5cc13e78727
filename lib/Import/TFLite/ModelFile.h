//===- ModelFile.h - A verified .tflite file --------------------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_TFLITE_MODELFILE_H
#define LANEWISE_LIB_IMPORT_TFLITE_MODELFILE_H

#include "lanewise/Import/SourceGraph.h"
#include "lanewise/Import/TFLite/Schema_generated.h"
#include "lanewise/Reference/ConstantBudget.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/DenseSet.h"

namespace lanewise::tflite {

/// A vector's elements; an absent vector has none.
template <typename T>
llvm::SmallVector<int64_t> toIntegers(const flatbuffers::Vector<T> *vector) {
  llvm::SmallVector<int64_t> integers;
  for (unsigned i = 0; vector && i < vector->size(); ++i) {
    // Some writers do not align 64-bit elements.
    T element;
    std::memcpy(&element, vector->Data() + i * sizeof(T), sizeof(T));
    integers.push_back(element);
  }
  return integers;
}

/// The bytes of a sparse constant, with zeros filled in. Nothing if its lists
/// do not fit its `shape` and `values`.
std::optional<std::vector<char>> densify(const schema::Sparsity &sparsity,
                                         llvm::ArrayRef<int64_t> shape,
                                         llvm::StringRef values, size_t width);

/// One subgraph of a file in which every offset and index has been checked.
/// It points into the file's bytes.
class ModelFile {
public:
  /// `entry` names a signature, or is empty for the only one.
  static mlir::FailureOr<ModelFile>
  open(llvm::MemoryBufferRef file, llvm::StringRef entry, mlir::Location loc);

  /// Another subgraph of the same file.
  mlir::FailureOr<ModelFile> openSubgraph(int64_t index,
                                          mlir::Location loc) const;

  /// Tensors and nodes have the file's numbers.
  SourceGraph graph;
  /// The names of `graph.outputs`. One tensor may be an output under two names.
  std::vector<std::string> outputNames;

  int64_t getSize() const { return std::ssize(bytes); }
  const schema::Operator &getOperator(unsigned node) const;
  schema::Opcode getOpcode(unsigned node) const;
  /// Empty unless the op is a custom one.
  llvm::StringRef getCustomName(unsigned node) const;
  llvm::StringRef getCustomOptions(unsigned node) const;
  /// Fails if the node's options have a field that `kind` lacks.
  mlir::LogicalResult checkOptionsAreKnown(unsigned node, schema::Options kind,
                                           mlir::Location loc) const;

  bool isVariable(unsigned tensor) const {
    return getTensor(tensor).is_variable();
  }
  schema::ElementType getStoredType(unsigned tensor) const {
    return getTensor(tensor).type();
  }
  /// The scales as the file has them. In a type, one that is not positive is
  /// replaced by its `lw::getStandInScale`.
  llvm::SmallVector<float> getScales(unsigned tensor) const;
  mlir::FailureOr<mlir::Type> getElementType(unsigned tensor,
                                             mlir::Location loc) const;
  /// With the shape that the file stores, which has no open dimension.
  mlir::FailureOr<mlir::RankedTensorType> getType(unsigned tensor,
                                                  mlir::Location loc) const;
  /// The shape as the file has it. It is not checked.
  llvm::SmallVector<int64_t> getStoredShape(unsigned tensor) const {
    return toIntegers(getTensor(tensor).shape());
  }
  /// With `?` for the sizes that a user may change.
  mlir::FailureOr<mlir::RankedTensorType>
  getDeclaredType(unsigned tensor, mlir::Location loc) const;
  mlir::FailureOr<mlir::Value> createConstant(unsigned tensor,
                                              mlir::OpBuilder &builder,
                                              ConstantBudget &budget,
                                              mlir::Location loc) const;
  /// Whether each block along the last axis has its own scale.
  bool hasBlocks(unsigned tensor) const;
  /// The real values of such a tensor, from its constant.
  mlir::FailureOr<mlir::Value> dequantizeBlocks(unsigned tensor,
                                                mlir::Value stored,
                                                mlir::OpBuilder &builder,
                                                ConstantBudget &budget,
                                                mlir::Location loc) const;
  /// The normalization that the metadata gives an input. Damaged metadata is
  /// ignored, since LiteRT runs such a file.
  Normalization getNormalization(unsigned tensor) const;
  /// Whether the node is a layer with float data and quantized weights.
  bool isDynamicRange(unsigned node) const;

private:
  explicit ModelFile(llvm::StringRef bytes) : bytes(bytes) {}

  mlir::LogicalResult readSubgraph(int64_t index,
                                   const schema::Signature *signature,
                                   mlir::Location loc);
  mlir::LogicalResult checkSize(const schema::Signature *signature,
                                mlir::Location loc) const;
  mlir::LogicalResult readTensors(mlir::Location loc);
  mlir::LogicalResult readNodes(mlir::Location loc);
  mlir::LogicalResult readNames(const schema::Signature *signature,
                                mlir::Location loc);
  mlir::FailureOr<mlir::Type> quantize(unsigned tensor, mlir::IntegerType type,
                                       mlir::Location loc) const;
  bool usesScale(unsigned tensor, mlir::IntegerType type) const;
  const schema::Tensor &getTensor(unsigned tensor) const;
  mlir::InFlightDiagnostic emitTensorError(unsigned tensor,
                                           mlir::Location loc) const;

  llvm::StringRef bytes;
  const schema::Model *model = nullptr;
  const schema::Subgraph *subgraph = nullptr;
  /// By tensor; empty for all but constants.
  std::vector<llvm::StringRef> contents;
  /// The operands and results of QUANTIZE and DEQUANTIZE.
  llvm::DenseSet<unsigned> converted;
  /// The operands and results of all ops but DEQUANTIZE, which alone heeds the
  /// sign of a scale.
  llvm::DenseSet<unsigned> computedWith;
};

} // namespace lanewise::tflite

#endif // LANEWISE_LIB_IMPORT_TFLITE_MODELFILE_H
