//===- Shuffles.h - Moving elements between registers -----------*- C++ -*-===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_SHUFFLES_H
#define LANEWISE_CODEGEN_VECTORIZER_SHUFFLES_H

#include "CodeBuilder.h"
#include "lanewise/Dialect/Kernel/Lanes.h"

namespace lanewise {

/// Where an element is: in a lane of a vector, or in a scalar. Without a
/// source, any value will do.
struct Element {
  mlir::Value source;
  int64_t lane = 0;
};

/// How many elements of the type fill a register.
int64_t getLanesPerRegister(mlir::Type type);

/// The lane of a register that `vector` is made of copies of, if it is.
std::optional<Element> getSplatSource(mlir::Value vector);

/// Lanes `first`, `first + stride`, and so on.
mlir::Value takeEvery(CodeBuilder &code, mlir::Value vector, int64_t first,
                      int64_t stride, int64_t count);

/// A vector of the elements, which fit one register. The sources that are
/// vectors are whole registers. Interleaving, its inverse and transposition
/// become networks of zips, whose stages the calls for one block share.
mlir::Value assemble(CodeBuilder &code, mlir::Type type,
                     llvm::ArrayRef<Element> elements);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_SHUFFLES_H
