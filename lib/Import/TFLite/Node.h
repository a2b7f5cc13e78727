//===- Node.h - An op of a .tflite file, and the rules for it ---*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_TFLITE_NODE_H
#define LANEWISE_LIB_IMPORT_TFLITE_NODE_H

#include "ModelFile.h"

#include "lanewise/Dialect/LW/Attributes.h"
#include "lanewise/Dialect/LW/LWOps.h"
#include "lanewise/Dialect/LW/Values.h"
#include "lanewise/Reference/ConstantBudget.h"

namespace lanewise::tflite {

using lw::getShape;

/// Failure comes with an error, which becomes the reason for refusing the op.
using Result = mlir::FailureOr<mlir::Value>;

inline mlir::Type elementOf(mlir::Value value) {
  return lw::getTensorType(value).getElementType();
}

/// What a rule is given to build one result of an op. Shapes are inferred, as
/// LiteRT infers them; only element types come from the file. The methods that
/// take a `Result` pass its failure on.
struct Node {
  mlir::OpBuilder &builder;
  mlir::Location loc;
  const ImportOptions &importOptions;
  /// For the constants that must be made, and for those that may be.
  ConstantBudget &tables, &folding;
  /// Null for an optional input that is left out.
  llvm::SmallVector<mlir::Value> inputs;
  /// For each input, the scales that the file gives it.
  llvm::SmallVector<llvm::SmallVector<float, 1>> fileScales;
  /// A table of the rule's kind, or null.
  const void *optionsTable;
  unsigned resultIndex, resultCount;
  mlir::Type resultElement;

  mlir::InFlightDiagnostic refuse() const { return mlir::emitError(loc); }

  /// Without a table, every field has its default.
  template <typename Table>
  const Table &getOptions() const {
    return *static_cast<const Table *>(optionsTable ? optionsTable
                                                    : getEmptyTable());
  }

  /// The elements of an input whose role is `Shape`.
  lw::Shape getIntegers(unsigned input) const;
  /// The same, which must be `count`.
  mlir::FailureOr<lw::Shape> getIntegers(unsigned input, size_t count) const;
  /// Counts a negative axis from the end.
  mlir::FailureOr<int64_t> resolveAxis(int64_t axis, int64_t rank) const;
  /// The axis that an input of one element names.
  mlir::FailureOr<int64_t> getAxis(unsigned input, int64_t rank) const;
  mlir::FailureOr<mlir::RankedTensorType>
  makeType(llvm::ArrayRef<int64_t> shape, mlir::Type element) const;
  mlir::LogicalResult checkRank(unsigned input, size_t rank) const;

  /// Builds an op, verifies it, and folds it if its operands are constants. If
  /// `type` is an element type, the shape is inferred.
  template <typename Op, typename... Args>
  Result create(mlir::Type type, Args &&...args) const {
    Result value =
        lw::createChecked<Op>(builder, loc, type, std::forward<Args>(args)...);
    if (failed(value))
      return value;
    if (llvm::is_one_of<Op, lw::MulOp, lw::AbsOp, lw::ClampOp,
                        lw::LeakyReluOp>::value &&
        importOptions.match == MatchedRuntime::LiteRT2 &&
        lw::isQuantized(value->getType()))
      value->getDefiningOp()->setAttr(lw::f64RatioAttrName,
                                      builder.getUnitAttr());
    return folding.fold(builder, *value);
  }

  /// A constant of the result's element type, which must be a plain integer.
  Result createIntegers(llvm::ArrayRef<int64_t> shape,
                        llvm::ArrayRef<int64_t> values) const;
  /// Reads stored integers with another scale and zero point, or with none.
  Result relabel(mlir::Value value, mlir::Type element) const;
  /// An input's real values, in the result's element type.
  Result dequantize(unsigned input) const;
  Result clamp(Result value, std::optional<double> min,
               std::optional<double> max) const;
  Result activate(Result value, schema::Activation activation) const;
  Result reshape(Result value, llvm::ArrayRef<int64_t> shape) const;
  Result broadcast(Result value, llvm::ArrayRef<int64_t> shape) const;
  Result transpose(Result value, llvm::ArrayRef<int64_t> permutation) const;
  Result slice(Result value, llvm::ArrayRef<int64_t> starts,
               llvm::ArrayRef<int64_t> sizes,
               llvm::ArrayRef<int64_t> strides = {}) const;

private:
  static const void *getEmptyTable();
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
  schema::Opcode opcode;
  Result (*convert)(const Node &);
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
