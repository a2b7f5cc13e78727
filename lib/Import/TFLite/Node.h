//===- Node.h - An op of a .tflite file, and the rules for it ---*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_TFLITE_NODE_H
#define LANEWISE_LIB_IMPORT_TFLITE_NODE_H

#include "ModelFile.h"

#include "lanewise/Import/Formulas.h"

#include <variant>

namespace lanewise::tflite {

using lw::Shape;
using lw::Tensor;
using lw::Tensors;

class ModelImporter;

/// Gives a rule an op's inputs and options, and builds what it becomes. Shapes
/// are inferred, as LiteRT infers them; only element types come from the file.
/// An op on constants is folded at once.
///
/// The error of a failure is the reason for refusing the op. A query that finds
/// something invalid fails the node, and answers with a harmless value.
class Node : public lw::GraphBuilder {
public:
  /// What the file says of a result.
  struct Output {
    mlir::Type element;
    mlir::Location loc;
  };

  /// `optionsTable` is of the rule's kind, or null. `outputs` may be empty only
  /// if the rule `hasEffects`.
  Node(const mlir::OpBuilder &position, mlir::Location loc,
       ModelImporter &model, const ModelFile &file, unsigned number,
       llvm::ArrayRef<Output> outputs, const void *optionsTable);

  /// The element type of the first result.
  mlir::Type resultElement() const { return outputs.front().element; }
  mlir::Type getOutputElement(size_t index) const {
    return outputs[index].element;
  }
  int64_t outputCount() const { return std::ssize(outputs); }

  bool hasOptions() const { return optionsTable; }
  /// Without a table, every field has its default.
  template <typename Table>
  const Table &getOptions() const {
    return *static_cast<const Table *>(optionsTable ? optionsTable
                                                    : getEmptyTable());
  }

  /// The elements of an input whose role is `Shape`.
  Shape getIntegers(unsigned input);
  /// The same, but fails unless there are `count` of them.
  Shape getIntegers(unsigned input, size_t count);
  /// The same two, where the integers may depend on open sizes.
  Sizes getSizes(unsigned input) const;
  Sizes getSizes(unsigned input, size_t count);
  /// An `index` for each of the `count` integers of an input, which may depend
  /// on the data.
  llvm::SmallVector<mlir::Value> getStarts(unsigned input, int64_t count);
  /// Counts a negative axis from the end. It is 0 if the axis does not exist.
  int64_t resolveAxis(int64_t axis, int64_t rank);
  /// The axis that an input of one element names.
  int64_t getAxis(unsigned input, int64_t rank);
  void requireRank(unsigned input, int64_t rank);

  /// An op with the first result's element type.
  template <typename Op, typename... Args>
  Tensor makeResult(Args &&...arguments) {
    return make<Op>(resultElement(), std::forward<Args>(arguments)...);
  }
  /// Builds all outputs. `part` takes an output's index, and returns its stored
  /// values.
  llvm::SmallVector<Tensor>
  makeOutputs(llvm::function_ref<Tensor(int64_t)> part);
  /// Reads stored integers with another scale and zero point, or with none.
  Tensor relabel(Tensor x, mlir::Type element);
  /// An input's real values, in the result's element type.
  Tensor dequantize(unsigned input);
  Tensor activate(Tensor x, schema::Activation activation);

  /// Fails for an error that has been reported.
  using GraphBuilder::abandon;

  ModelImporter &model;
  /// The subgraph, and the node's number in it.
  const ModelFile &file;
  unsigned number;
  const ImportOptions &importOptions;
  /// Limits the constants that a rule makes.
  ConstantBudget &tables;
  /// Null for an optional input that is left out. A rule puts the next value of
  /// a `State` in its place.
  llvm::SmallVector<Tensor> inputs;
  /// The imaginary part of a `Complex` input, or of a complex result.
  Tensor imaginary;
  /// Whether the op has float data and quantized weights. Weights in blocks are
  /// given to it as floats.
  bool isDynamicRange = false;
  /// Whether a dynamic-range op comes later in the subgraph.
  bool precedesQuantizing = false;
  /// For each input, the scales that the file gives it.
  llvm::SmallVector<llvm::SmallVector<float, 1>> fileScales;

protected:
  mlir::Value finishOp(mlir::Value result) override;

private:
  static const void *getEmptyTable();

  llvm::ArrayRef<Output> outputs;
  const void *optionsTable;
};

/// What an input is to its op.
enum class Role : uint8_t {
  /// Has one of the rule's types.
  Data,
  /// As `Data`, but LiteRT copies or compares its stored values and ignores its
  /// scale, so the rule is given it with the result's element type.
  Stored,
  /// Integers that must follow from constants and shapes.
  Shape,
  /// As `Shape`, but the rule also takes integers that depend on the data.
  Start,
  /// A variable tensor, which the op changes.
  State,
  /// The real part of a complex tensor.
  Complex,
  /// As `Other`, and may be left out.
  Optional,
  /// As `Other`, or the handle of a resource variable.
  Any,
  /// Is checked by the rule, or by the op that it builds.
  Other,
};

/// How many inputs have a rule's last role.
enum class Last : uint8_t { One, Optional, Repeated };

struct Rule {
  using OneResult = Tensor (*)(Node &);
  using AllResults = llvm::SmallVector<Tensor> (*)(Node &);

  schema::Opcode opcode;
  /// Is called once for each op.
  std::variant<OneResult, AllResults> convert;
  /// `TypeFamily` bits.
  unsigned types;
  llvm::SmallVector<Role, 4> roles;
  schema::Options options = schema::Options::NONE;
  llvm::StringRef notes = {};
  Last last = Last::One;

  /// Whether the op, or a subgraph of it, may assign to a variable.
  bool hasEffects() const;
};

std::vector<Rule> getConstantRules();
std::vector<Rule> getControlRules();
std::vector<Rule> getCustomRules();
std::vector<Rule> getElementwiseRules();
std::vector<Rule> getIndexingRules();
std::vector<Rule> getLayerRules();
std::vector<Rule> getPartRules();
std::vector<Rule> getRecurrentRules();
std::vector<Rule> getReductionRules();
std::vector<Rule> getSelectionRules();
std::vector<Rule> getShapeRules();
std::vector<Rule> getSignalRules();

/// Null if the node's op is not supported.
const Rule *findRule(const ModelFile &file, unsigned node,
                     const ImportOptions &options);
Role getRole(const Rule &rule, size_t input);

/// The custom ops that need no function from the user.
inline constexpr llvm::StringLiteral kTransposedConvWithBias =
                                         "Convolution2DTransposeBias",
                                     kDetection =
                                         "TFLite_Detection_PostProcess";
Tensors convertDetection(Node &n);
Tensor convertTransposedConvWithBias(Node &n);

} // namespace lanewise::tflite

#endif // LANEWISE_LIB_IMPORT_TFLITE_NODE_H
