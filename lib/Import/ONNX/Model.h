//===- Model.h - An ONNX model as plain data --------------------*- C++ -*-===//
//
// What the importer sees of a file: a graph, in order, with its local functions
// inlined. A tensor's name is unique, even among the graphs inside nodes.
// Only the readers include protobuf's headers.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_LIB_IMPORT_ONNX_MODEL_H
#define LANEWISE_LIB_IMPORT_ONNX_MODEL_H

#include "lanewise/Import/GraphBuilder.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace onnx {
class TensorProto;
} // namespace onnx

namespace lanewise::onnx {

/// The last version of the default operator set whose meaning we know.
constexpr int64_t kNewestOpset = 29;

/// The `TensorProto.DataType` of float64.
constexpr int64_t kDoubleType = 11;

/// A tensor of the file, which is decoded only if it is needed.
struct StoredTensor {
  const ::onnx::TensorProto *proto = nullptr;
  /// A `TensorProto.DataType`.
  int64_t elementType = 0;

  bool holdsDoubles() const { return elementType == kDoubleType; }
  /// 2 or 4 if several integers share a byte, and else 0.
  unsigned getPackedBits() const;
};

struct Graph;

/// Types and the other kinds that no op of ours takes are `monostate`.
using AttributeValue =
    std::variant<std::monostate, int64_t, float, std::string,
                 llvm::SmallVector<int64_t>, llvm::SmallVector<float>,
                 std::vector<std::string>, StoredTensor,
                 std::shared_ptr<const Graph>>;
using Attributes = std::map<std::string, AttributeValue, std::less<>>;

struct Node {
  std::string name;
  /// Begins with the domain, unless that is the default one.
  std::string type;
  /// The version of the default operator set where the node stands.
  int64_t opset = 0;
  /// An empty name is an absent operand.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes attributes;
  /// The tensors of the enclosing graphs that the node's own graphs read.
  std::vector<std::string> captures = {};
};

struct Graph {
  /// Every tensor is written once, before it is read.
  std::vector<Node> nodes;
  /// Leaves out those that have an initializer.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// The tensors of the enclosing graphs that this one reads.
  std::vector<std::string> captures;
};

/// What a file says of a value's type.
struct Declaration {
  /// "sequence", "map" and so on; empty for a tensor.
  llvm::StringRef container;
  /// A `TensorProto.DataType`.
  int64_t elementType = 0;
  /// Open dimensions are `ShapedType::kDynamic`.
  std::optional<llvm::SmallVector<int64_t>> shape;
  /// A name for each dimension, or "". Open dimensions of one name are equal.
  std::vector<std::string> sizeNames = {};
};

struct Model : Graph {
  std::map<std::string, Declaration> declarations;
  std::map<std::string, StoredTensor> initializers;
  /// The model's file, beside which external data must lie.
  std::string path;
  /// In the file, and in those of its external data.
  int64_t storedBytes = 0;
  /// The protobuf messages that own the stored tensors.
  std::vector<std::shared_ptr<const void>> messages;
};

/// Sorts a graph's nodes so that each comes after those that it reads. For a
/// graph inside a node, also finds its captures and drops the unused nodes.
mlir::LogicalResult sortNodes(Graph &graph, const Model &model,
                              mlir::Location location);

mlir::FailureOr<Model> readModel(llvm::MemoryBufferRef file,
                                 mlir::Location location);

/// Makes a constant of a tensor, from the model's own file or one beside it.
/// Doubles are rounded to `f32`, and `unrounded` receives their exact values.
/// Integers of 2 or 4 bits get a byte each. Any other element type must be one
/// that `lw` has.
llvm::Expected<lw::Tensor>
readTensor(StoredTensor tensor, llvm::StringRef modelPath,
           lw::GraphBuilder &builder,
           llvm::SmallVector<double> *unrounded = nullptr);

/// The shape as the file has it. It is not checked.
llvm::SmallVector<int64_t> getStoredShape(StoredTensor tensor);

/// The size of the files that hold a model's external data.
int64_t measureExternalData(const Model &model);

/// The type for a `TensorProto.DataType`; null if `lw` has none.
mlir::Type getElementType(int64_t code, mlir::MLIRContext &context);

/// ONNX's name for a `TensorProto.DataType`: "bfloat16".
std::string getElementTypeName(int64_t code);

} // namespace lanewise::onnx

#endif // LANEWISE_LIB_IMPORT_ONNX_MODEL_H
