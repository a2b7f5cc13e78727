//===- Registration.h - The compiler's dialects and passes ------*- C++ -*-===//

#ifndef LANEWISE_DRIVER_REGISTRATION_H
#define LANEWISE_DRIVER_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace lanewise {

/// Adds every dialect that a model or a stage of the pipeline may hold.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes the passes and pipelines known by name.
void registerPasses();

} // namespace lanewise

#endif // LANEWISE_DRIVER_REGISTRATION_H
