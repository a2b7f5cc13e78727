//===- Node.h - An op of a .tflite file, and the rules for it ---*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_TFLITE_NODE_H
#define LANEWISE_LIB_IMPORT_TFLITE_NODE_H

#include "ModelFile.h"

#include "lanewise/Import/GraphBuilder.h"

#include <variant>

namespace lanewise::tflite {

using lw::Shape;
using lw::Tensor;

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

  /// `optionsTable` is of the rule's kind, or null. There is at least one
  /// output.
  Node(const mlir::OpBuilder &position, llvm::ArrayRef<Output> outputs,
       const void *optionsTable, const ImportOptions &importOptions,
       ConstantBudget &tables, ConstantBudget &folding)
      : GraphBuilder(position, outputs.front().loc),
        importOptions(importOptions), tables(tables), outputs(outputs),
        optionsTable(optionsTable), folding(folding) {}

  /// The element type of the first result.
  mlir::Type resultElement() const { return outputs.front().element; }
  int64_t outputCount() const { return std::ssize(outputs); }

  bool hasOptions() const { return optionsTable; }
  /// Without a table, every field has its default.
  template <typename Table>
  const Table &getOptions() const {
    return *static_cast<const Table *>(optionsTable ? optionsTable
                                                    : getEmptyTable());
  }

  /// The elements of an input whose role is `Shape`.
  Shape getIntegers(unsigned input) const;
  /// The same, which must be `count`.
  Shape getIntegers(unsigned input, size_t count);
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
  /// Every output, from a `part` that is called with each one's index and gives
  /// its stored values.
  llvm::SmallVector<Tensor>
  makeOutputs(llvm::function_ref<Tensor(int64_t)> part);
  /// Reads stored integers with another scale and zero point, or with none.
  Tensor relabel(Tensor x, mlir::Type element);
  /// An input's real values, in the result's element type.
  Tensor dequantize(unsigned input);
  Tensor activate(Tensor x, schema::Activation activation);

  const ImportOptions &importOptions;
  /// For the constants that must be made.
  ConstantBudget &tables;
  /// Null for an optional input that is left out.
  llvm::SmallVector<Tensor> inputs;
  /// Whether the op has float data and quantized weights. Weights in blocks are
  /// given to it as floats.
  bool isDynamicRange = false;
  /// Whether such an op comes later.
  bool precedesQuantizing = false;
  /// For each input, the scales that the file gives it.
  llvm::SmallVector<llvm::SmallVector<float, 1>> fileScales;

protected:
  mlir::Value finishOp(mlir::Value result) override;

private:
  static const void *getEmptyTable();

  llvm::ArrayRef<Output> outputs;
  const void *optionsTable;
  /// For the constants that may be made.
  ConstantBudget &folding;
};

/// What an input is to its op.
enum class Role : uint8_t {
  /// Has one of the rule's types.
  Data,
  /// As `Data`, but LiteRT copies or compares its stored values and ignores its
  /// scale, so the rule is given it with the result's element type.
  Stored,
  /// Integers that must be known at compile time.
  Shape,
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
};

std::vector<Rule> getConstantRules();
std::vector<Rule> getElementwiseRules();
std::vector<Rule> getLayerRules();
std::vector<Rule> getPartRules();
std::vector<Rule> getReductionRules();
std::vector<Rule> getShapeRules();

} // namespace lanewise::tflite

#endif // LANEWISE_LIB_IMPORT_TFLITE_NODE_H
