//===- Archive.h - An object as a static library ----------------*- C++ -*-===//

#ifndef LANEWISE_TARGET_ARCHIVE_H
#define LANEWISE_TARGET_ARCHIVE_H

#include "llvm/Support/Error.h"

#include <string>

namespace lanewise {

/// An indexed archive of `object` as NAME.o, with no date or owner, in the
/// format that the object's linkers read.
llvm::Expected<std::string> makeArchive(llvm::StringRef name,
                                        llvm::StringRef object);

} // namespace lanewise

#endif // LANEWISE_TARGET_ARCHIVE_H
