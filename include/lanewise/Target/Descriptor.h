//===- Descriptor.h - What an object tells the runtime ----------*- C++ -*-===//

#ifndef LANEWISE_TARGET_DESCRIPTOR_H
#define LANEWISE_TARGET_DESCRIPTOR_H

#include <cstdint>

namespace llvm {
class Function;
} // namespace llvm

namespace lanewise {

struct ModelInterface;

/// Adds NAME_descriptor, as lanewise/descriptor.h lays it out, to the module of
/// `run`, the code generator's entry.
void addDescriptor(llvm::Function &run, const ModelInterface &interface,
                   uint32_t cpuFeatures);

} // namespace lanewise

#endif // LANEWISE_TARGET_DESCRIPTOR_H
