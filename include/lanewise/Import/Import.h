//===- Import.h - Model files to lw modules ---------------------*- C++ -*-===//
//
// Importers report through the context's diagnostics. A file's errors are at
// its name (line 0); an op's location is its source name around that.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_IMPORT_IMPORT_H
#define LANEWISE_IMPORT_IMPORT_H

#include "lanewise/Support/Interval.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <map>
#include <string>
#include <vector>

namespace lanewise {

/// The runtime whose arithmetic to match, for the few TFLite ops that changed
/// between releases.
enum class MatchedRuntime { TFLite219, LiteRT2 };

struct ImportOptions {
  /// `--entry`: which signature to import. Empty picks the only one.
  std::string entry;
  /// `--shape`: the shapes of inputs, by name.
  std::map<std::string, llvm::SmallVector<int64_t>> shapes;
  /// Inputs that become constants, by name, and so leave the signature. The
  /// elements have the input's storage type.
  std::map<std::string, mlir::DenseElementsAttr> constants;
  /// `--inputs` and `--outputs`: the tensors at which to cut the graph. Empty
  /// keeps the graph's own.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  /// `--match`.
  MatchedRuntime match = MatchedRuntime::TFLite219;
  /// `--numerics fast`, which lets float ops have quantized weights.
  bool fast = false;
  /// For inputs in `shapes`: by axis, the range of each `?` that has one.
  std::map<std::string, std::map<unsigned, Interval>> bounds;
  /// `--state`: each input that is state, and the output that it takes its next
  /// value from.
  std::vector<std::pair<std::string, std::string>> states;
  /// `--custom-op`: the C function of each kind of custom op.
  std::map<std::string, std::string> customOps;
  /// For MLIR: the bodies of functions that the file only declares, by name.
  /// Each is a model in MLIR.
  std::map<std::string, std::string> functions;
};

/// A pixel's level, from 0 to 255, reaches the model as `(level - mean) /
/// deviation`. Each list has one number, or one for each channel. An empty list
/// changes nothing.
struct Normalization {
  llvm::SmallVector<double, 3> means, deviations;
};

/// An input of a model, as its file declares it.
struct ModelInput {
  std::string name;
  /// Open dimensions are `?`.
  mlir::RankedTensorType type;
  /// Its value decides a shape, so it must be in `ImportOptions::constants`.
  bool decidesShape = false;
  /// Its value reaches a branch or a loop, which may need it as a constant.
  bool reachesControlFlow = false;
  /// What the file's metadata says of it.
  Normalization normalization;
};

/// Each gives a verified module with one function, `@main`, whose arguments and
/// results have `lw.name` attributes; or null, after an error. The buffer's
/// identifier is the file's path. The module does not refer to the buffer.
mlir::OwningOpRef<mlir::ModuleOp> importTFLite(llvm::MemoryBufferRef file,
                                               mlir::MLIRContext &context,
                                               const ImportOptions &options);
mlir::OwningOpRef<mlir::ModuleOp> importONNX(llvm::MemoryBufferRef file,
                                             mlir::MLIRContext &context,
                                             const ImportOptions &options);

/// Each lists, in order, the inputs of the graph that `entry`, `inputs` and
/// `outputs` select. `shapes` and `constants` play no part.
mlir::FailureOr<std::vector<ModelInput>>
listTFLiteInputs(llvm::MemoryBufferRef file, mlir::MLIRContext &context,
                 const ImportOptions &options);
mlir::FailureOr<std::vector<ModelInput>>
listONNXInputs(llvm::MemoryBufferRef file, mlir::MLIRContext &context,
               const ImportOptions &options);

/// Families of element types, as bits of `SupportedOp::types`.
enum TypeFamily : unsigned {
  F32 = 1U << 0,
  F16 = 1U << 1,
  Bool = 1U << 2,
  /// Plain integers of any width.
  Int = 1U << 3,
  QInt8 = 1U << 4,
  QUInt8 = 1U << 5,
  QInt16 = 1U << 6,
  Float = F32 | F16,
  Quantized8 = QInt8 | QUInt8,
  Quantized = Quantized8 | QInt16,
  Numeric = Float | Int | Quantized,
  AnyType = Numeric | Bool,
};

/// The family of an element type; 0 if it has none.
unsigned getTypeFamily(mlir::Type elementType);

/// Lists families for people: "f32, f16, int8 quantized".
std::string describeTypeFamilies(unsigned families);

/// A row of an importer's table, and of the manual's.
struct SupportedOp {
  /// As the source format spells it.
  llvm::StringRef name;
  /// The `TypeFamily` bits that the op's data may have.
  unsigned types;
  /// Limits that a user should know; may be empty.
  llvm::StringRef notes;
};

std::vector<SupportedOp> getSupportedTFLiteOps();
std::vector<SupportedOp> getSupportedONNXOps();

} // namespace lanewise

#endif // LANEWISE_IMPORT_IMPORT_H
