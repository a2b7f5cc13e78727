//===- Pictures.h - Reads PNG and JPEG files --------------------*- C++ -*-===//

#ifndef LANEWISE_LIB_DRIVER_PICTURES_H
#define LANEWISE_LIB_DRIVER_PICTURES_H

#include "lanewise/Driver/Arguments.h"

namespace lanewise {

bool isPicture(llvm::StringRef file);

/// The pixels as bytes, with the rank and the channels of `port`. The sides are
/// the picture's own.
llvm::Expected<TensorValue> decodePicture(llvm::StringRef file,
                                          const Port &port);

} // namespace lanewise

#endif // LANEWISE_LIB_DRIVER_PICTURES_H
