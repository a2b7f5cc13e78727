//===- ConstantTables.h - Constants in reading order ------------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_CONSTANTTABLES_H
#define LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_CONSTANTTABLES_H

#include "lanewise/Codegen/Kernels/Access.h"

namespace lanewise {

using Position = llvm::SmallVector<int64_t>;

/// Visits the points whose coordinates along `dims` vary, the last fastest.
void forEachPoint(Position point, llvm::ArrayRef<unsigned> dims,
                  llvm::ArrayRef<int64_t> domain,
                  llvm::function_ref<void(const Position &)> visit);

/// A new constant before `nest`, with one dimension for each of `dims`.
mlir::Value createTable(lwk::NestOp nest, mlir::Type type,
                        llvm::ArrayRef<unsigned> dims,
                        llvm::ArrayRef<int64_t> domain,
                        llvm::function_ref<int64_t(const Position &)> getBits);

/// Makes `load`, of a constant, read a copy whose dimensions are those of
/// `layout` that it moves along.
void packConstant(lwk::LoadOp load, llvm::ArrayRef<unsigned> layout);

/// The lowest and the highest byte of the constant that `load` reads.
Interval findByteRange(lwk::LoadOp load, bool isUnsigned);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_KERNELS_CONTRACTIONS_CONSTANTTABLES_H
