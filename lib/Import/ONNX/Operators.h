//===- Operators.h - The table of ONNX operators ----------------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_ONNX_OPERATORS_H
#define LANEWISE_LIB_IMPORT_ONNX_OPERATORS_H

#include "Model.h"

#include "lanewise/Import/Import.h"

namespace lanewise::onnx {

class NodeBuilder;

/// Builds a node, and returns its first output.
using Converter = lw::Tensor (*)(NodeBuilder &);

constexpr unsigned kNumber = Float | Int;
constexpr unsigned kPlain = kNumber | Bool;

struct Operator {
  /// An input, as a word of `inputs` describes it.
  struct Input {
    llvm::StringRef name;
    bool isOptional, isConstant, isRepeated, mayBePacked, mayBeSequence;
  };

  llvm::SmallVector<Input> getInputs() const;
  /// Why the node's inputs or attributes are not this row's; empty if they are.
  std::string findMismatch(const Node &node) const;

  llvm::StringRef name;
  Converter convert;
  /// The `TypeFamily` bits of the first input.
  unsigned types;
  /// The inputs' names, in order. A name may end in these marks:
  ///   !  the value must follow from constants and shapes
  ///   ?  the input is optional
  ///   *  the input repeats
  ///   ^  it may be a constant of 2- or 4-bit integers, which get a byte each
  ///   @  it may be a sequence
  llvm::StringRef inputs;
  /// The attributes that are understood. `mode=a|b` also limits the values.
  llvm::StringRef attributes;
  /// For the manual.
  llvm::StringRef notes;
  /// The first opset to which the row applies. A later row may take over.
  int64_t since = 1;
};

llvm::ArrayRef<Operator> getAttentionOperators();
llvm::ArrayRef<Operator> getBlockOperators();
llvm::ArrayRef<Operator> getConstantOperators();
llvm::ArrayRef<Operator> getContractionOperators();
llvm::ArrayRef<Operator> getControlOperators();
llvm::ArrayRef<Operator> getEinsumOperators();
llvm::ArrayRef<Operator> getElementwiseOperators();
llvm::ArrayRef<Operator> getIndexingOperators();
llvm::ArrayRef<Operator> getLossOperators();
llvm::ArrayRef<Operator> getNormalizationOperators();
llvm::ArrayRef<Operator> getQLinearOperators();
llvm::ArrayRef<Operator> getQuantizationOperators();
llvm::ArrayRef<Operator> getRecurrentOperators();
llvm::ArrayRef<Operator> getReductionOperators();
llvm::ArrayRef<Operator> getResizeOperators();
llvm::ArrayRef<Operator> getSelectionOperators();
llvm::ArrayRef<Operator> getSequenceOperators();
llvm::ArrayRef<Operator> getShapeOperators();
llvm::ArrayRef<Operator> getSignalOperators();
llvm::ArrayRef<Operator> getTrigonometricOperators();
llvm::ArrayRef<Operator> getWarpOperators();

/// The newest row of an op that the table has.
const Operator &getOperator(llvm::StringRef name);

/// The row for a node, or else the reason why none fits, which may be empty.
std::variant<const Operator *, std::string> findOperator(const Node &node);

} // namespace lanewise::onnx

#endif // LANEWISE_LIB_IMPORT_ONNX_OPERATORS_H
