//===- OtherFormats.h - Model files that Lanewise does not read -*- C++ -*-===//

#ifndef LANEWISE_LIB_IMPORT_OTHERFORMATS_H
#define LANEWISE_LIB_IMPORT_OTHERFORMATS_H

#include "llvm/Support/MemoryBufferRef.h"

namespace lanewise {

/// Says what such a file is, and how to get one that Lanewise reads. The text
/// completes "the file is ", and is empty for any other file.
llvm::StringRef describeOtherFormat(llvm::MemoryBufferRef file);

} // namespace lanewise

#endif // LANEWISE_LIB_IMPORT_OTHERFORMATS_H
