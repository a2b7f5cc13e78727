//===- NodeBuilder.h - One ONNX node on its way to lw -----------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_ONNX_NODEBUILDER_H
#define LANEWISE_LIB_IMPORT_ONNX_NODEBUILDER_H

#include "Operators.h"

#include "lanewise/Import/Formulas.h"
#include "lanewise/Limits.h"

namespace lanewise::onnx {

using lw::Shape;
using lw::Tensor;
using lw::Tensors;

/// What a node's converter may ask of the model around it.
class Surroundings {
public:
  Surroundings(const Model &model, lw::GraphSizes &sizes)
      : model(model), sizes(sizes) {}
  virtual ~Surroundings() = default;

  /// Builds one of the graphs of `n`'s node at `n`'s insertion point. Returns
  /// nothing after a failure.
  virtual Tensors importGraph(const Graph &graph,
                              llvm::ArrayRef<Tensor> arguments,
                              NodeBuilder &n) = 0;
  /// Whether the model may still get constants of so many elements.
  virtual bool hasRoomFor(int64_t elements) const = 0;

  const Model &model;
  lw::GraphSizes &sizes;
};

/// A sequence is a list of tensors that exists only while the model is
/// imported. Its value is a placeholder of `NoneType`, so do not call
/// `Tensor`'s queries on it.
Tensor makeSequence(lw::GraphBuilder &builder, llvm::ArrayRef<Tensor> elements);
bool isSequence(mlir::Value value);

/// Gives a converter a node's inputs and parameters. A query that finds
/// something invalid fails the builder, and answers with a harmless value.
class NodeBuilder : public lw::GraphBuilder {
public:
  NodeBuilder(const mlir::OpBuilder &position, mlir::Location loc,
              const Node &node, const Operator &row, Surroundings &surroundings)
      : GraphBuilder(position, loc, &surroundings.sizes), node(node), row(&row),
        surroundings(surroundings) {}

  llvm::StringRef getType() const { return node.type; }
  int64_t opset() const { return node.opset; }
  size_t outputCount() const { return node.outputs.size(); }

  /// Null if the input is optional and absent.
  Tensor input(size_t index) {
    return index < inputs.size() ? inputs[index] : Tensor(*this, nullptr);
  }
  /// Whether the file has the input as integers of 2 or 4 bits.
  bool isPacked(size_t index) const {
    return llvm::is_contained(packed, mlir::Value(inputs[index]));
  }
  /// Fails if constants of so many elements would be too many. All are counted
  /// after the converter; this saves it the work of computing a vast table.
  bool requireRoomFor(int64_t elements);
  /// Fails unless the inputs that are present have one element type.
  void requireOneType(size_t first = 0);

  /// ONNX has turned many attributes into inputs of the same name, so each of
  /// these takes an attribute or else a constant input.
  bool has(llvm::StringRef name);
  Shape getInts(llvm::StringRef name, llvm::ArrayRef<int64_t> fallback = {});
  /// The same, where the integers may depend on open sizes.
  Sizes getSizes(llvm::StringRef name);
  llvm::SmallVector<float> getFloats(llvm::StringRef name,
                                     llvm::ArrayRef<float> fallback = {});
  /// Without a fallback, the parameter is required.
  int64_t getInt(llvm::StringRef name, std::optional<int64_t> fallback = {});
  float getFloat(llvm::StringRef name, float fallback);
  llvm::StringRef getString(llvm::StringRef name, llvm::StringRef fallback);
  std::vector<std::string> getStrings(llvm::StringRef name);
  /// Null if the attribute is absent.
  Tensor getTensor(llvm::StringRef name);
  mlir::Type getElementType(llvm::StringRef name, mlir::Type fallback);

  /// Counts from the front. The result is 0 if the axis does not exist.
  int64_t resolveAxis(int64_t axis, int64_t rank);
  /// The parameter `axes`, resolved and distinct; empty after a failure.
  Shape getAxes(int64_t rank, llvm::ArrayRef<int64_t> fallback);
  /// The same, sorted, for an op to which an axis may be named twice.
  Shape getAxisSet(int64_t rank);

  /// `what` names the tensor in messages. `unrounded` is as for `readTensor`.
  Tensor read(StoredTensor tensor, const llvm::Twine &what,
              bool mayBePacked = false,
              llvm::SmallVector<double> *unrounded = nullptr);

  /// The elements of an integer tensor that follows from constants, even if it
  /// was not folded.
  std::optional<Shape> evaluateIntegers(Tensor x);

  /// Builds the graph that an attribute holds. Gives nothing after a failure.
  Tensors importGraph(llvm::StringRef name, llvm::ArrayRef<Tensor> arguments);
  /// Builds the ONNX op `type` on `operands`, with this node's attributes.
  Tensor convertAs(llvm::StringRef type, llvm::ArrayRef<Tensor> operands);

  /// Returns the first result, and stores the others in `laterOutputs`.
  Tensor giveAll(llvm::ArrayRef<Tensor> results);
  /// Fails for an error that has been reported.
  using GraphBuilder::abandon;

  /// Fails for a node that is valid, but not supported.
  Tensor refuse(const llvm::Twine &reason);
  const std::optional<std::string> &getRefusal() const { return refusal; }

  llvm::SmallVector<Tensor> inputs;
  /// The outputs after the first, as far as the converter makes them.
  llvm::SmallVector<Tensor> laterOutputs;

protected:
  mlir::Value finishOp(mlir::Value result) override;
  void forgetFailure() override { refusal.reset(); }

private:
  const AttributeValue *findAttribute(llvm::StringRef name) const;
  Tensor findInput(llvm::StringRef name);
  template <typename T>
  llvm::SmallVector<T> getList(llvm::StringRef name, llvm::ArrayRef<T> fallback,
                               llvm::StringRef kind);

  const Node &node;
  const Operator *row;
  Surroundings &surroundings;
  std::optional<std::string> refusal;
  llvm::SmallVector<mlir::Value, 2> packed;
};

/// `first`, `first + 1`, … up to just before `end`.
Shape getAxisRange(int64_t first, int64_t end);

/// Runs a formula of several steps in `f32`, so that `f16` is rounded once.
template <Converter convert>
Tensor inF32(NodeBuilder &n) {
  mlir::Type type = n.input(0).element();
  if (!type.isF16())
    return convert(n);
  for (Tensor &input : n.inputs)
    if (input.element().isF16())
      input = input.cast(n.getF32Type());
  return convert(n).cast(type);
}

/// The same for an op whose later outputs have the first one's type.
template <Converter convert>
Tensor allInF32(NodeBuilder &n) {
  Tensor first = inF32<convert>(n);
  for (Tensor &output : n.laterOutputs)
    output = output.cast(first.element());
  return first;
}

} // namespace lanewise::onnx

#endif // LANEWISE_LIB_IMPORT_ONNX_NODEBUILDER_H
