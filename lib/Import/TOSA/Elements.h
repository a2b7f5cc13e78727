//===- Elements.h - The types and numbers of a .tosa file -------*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_TOSA_ELEMENTS_H
#define LANEWISE_LIB_IMPORT_TOSA_ELEMENTS_H

#include "lanewise/Import/TOSA/Schema_generated.h"
#include "mlir/IR/BuiltinAttributes.h"

namespace lanewise::tosa_file {

/// A list that the file leaves out is empty.
template <typename T>
auto getList(const flatbuffers::Vector<T> *list) {
  using Iterator = typename flatbuffers::Vector<T>::const_iterator;
  return list ? llvm::make_range(list->begin(), list->end())
              : llvm::make_range(Iterator(), Iterator());
}

llvm::StringRef getBytes(const flatbuffers::Vector<uint8_t> *bytes);

mlir::FailureOr<mlir::Type> readElementType(schema::ElementType type,
                                            mlir::Location loc);

/// `type` has a static shape within the limits. Writers pad the bytes, so there
/// may be too many.
mlir::FailureOr<mlir::ElementsAttr> readElements(mlir::RankedTensorType type,
                                                 llvm::StringRef bytes,
                                                 mlir::Location loc);

} // namespace lanewise::tosa_file

#endif // LANEWISE_LIB_IMPORT_TOSA_ELEMENTS_H
