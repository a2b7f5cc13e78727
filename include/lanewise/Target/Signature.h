//===- Signature.h - A model's inputs and outputs ---------------*- C++ -*-===//

#ifndef LANEWISE_TARGET_SIGNATURE_H
#define LANEWISE_TARGET_SIGNATURE_H

#include "lanewise/Dialect/LW/Framing.h"
#include "lanewise/Dialect/LW/Types.h"
#include "lanewise/Support/Storage.h"

#include "mlir/IR/BuiltinTypes.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mlir::func {
class FuncOp;
} // namespace mlir::func

namespace lanewise {

using lw::formatShape;

/// The shortest decimal that reads back as `value`.
std::string formatFloat(float value);

struct Quantization {
  /// Empty for a plain tensor.
  std::vector<float> scales;
  std::vector<int32_t> zeroPoints;
  /// Set if each index along an axis has its own scale.
  std::optional<int32_t> axis;
};

/// An input or an output.
struct Port {
  /// Any bytes, straight from the model's file.
  std::string name;
  /// May have open dimensions; its elements have a `StorageType`.
  mlir::RankedTensorType type;
  /// Set on the first plane of a frame.
  std::optional<lw::Framing> framing;
  /// For each axis whose length depends on the data, the output that gives
  /// it. The type has its bound.
  std::map<int64_t, size_t> counts;

  /// With `?` for those axes.
  mlir::RankedTensorType getCountedType() const;
  const StorageType &getStorage() const;
  Quantization getQuantization() const;
  /// "int8[1, 4], scale 0.5, zero point -3"
  std::string describeType() const;
};

std::vector<std::string> getNames(llvm::ArrayRef<Port> ports);

struct Signature {
  /// The attribute that names an argument or a result.
  static constexpr llvm::StringLiteral nameAttr = "lw.name";

  /// Leaves the state out. Fails, with an error, on a type that cannot cross
  /// the C interface.
  static mlir::FailureOr<Signature> read(mlir::func::FuncOp function);

  /// The number of outputs, without the last ones, which only hold counts.
  size_t countOwnOutputs() const;

  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

} // namespace lanewise

#endif // LANEWISE_TARGET_SIGNATURE_H
