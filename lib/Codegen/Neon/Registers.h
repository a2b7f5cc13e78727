//===- Registers.h - Vectors of any length as NEON registers ----*- C++ -*-===//

#ifndef LANEWISE_LIB_CODEGEN_NEON_REGISTERS_H
#define LANEWISE_LIB_CODEGEN_NEON_REGISTERS_H

#include "lanewise/Dialect/Kernel/LaneBuilder.h"
#include "lanewise/Dialect/Kernel/Lanes.h"

namespace lanewise::neon {

inline constexpr unsigned registerBits = 128;

/// `sliceLanes`, in the forms that LLVM's instruction selector matches.
mlir::Value takePiece(LaneBuilder &b, mlir::Value vector, int64_t first,
                      int64_t count);

/// The bytes of `vector`, as lanes of `width` bits.
mlir::Value reinterpretLanes(LaneBuilder &b, mlir::Value vector,
                             unsigned width);

/// Cuts `operands` into pieces of `lanes` lanes, and joins what `compute` makes
/// of each.
mlir::Value
mapPieces(LaneBuilder &b, mlir::ValueRange operands, int64_t lanes,
          llvm::function_ref<mlir::Value(llvm::ArrayRef<mlir::Value>)> compute);

/// The lanes of a whole register, or of half of one if that holds `vector`.
int64_t getRegisterLanes(mlir::Value vector);

/// Calls `llvm.aarch64.neon.<name>`.
mlir::Value callIntrinsic(LaneBuilder &b, const llvm::Twine &name,
                          mlir::Type result, mlir::ValueRange operands);

} // namespace lanewise::neon

#endif // LANEWISE_LIB_CODEGEN_NEON_REGISTERS_H
