//===- SavedObject.h - An object that was compiled earlier ------*- C++ -*-===//

#ifndef LANEWISE_CAPI_SAVEDOBJECT_H
#define LANEWISE_CAPI_SAVEDOBJECT_H

#include "lanewise/Runner/Linker.h"
#include "lanewise/descriptor.h"

namespace lanewise {

struct SavedObject {
  /// Links `bytes` into this process, if they are a model that it can run.
  static llvm::Expected<SavedObject> load(llvm::StringRef bytes);

  const lanewise_model &getDescriptor() const;
  llvm::ArrayRef<lanewise_counted_axis> getCountedAxes() const;

  std::string descriptorSymbol;
  std::unique_ptr<LoadedObject> code;
};

} // namespace lanewise

#endif // LANEWISE_CAPI_SAVEDOBJECT_H
