//===- State.h - The tensors that a model keeps between calls ---*- C++ -*-===//

#ifndef LANEWISE_DIALECT_LW_STATE_H
#define LANEWISE_DIALECT_LW_STATE_H

#include "lanewise/Dialect/LW/Attributes.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace lanewise::lw {

/// How many of the last arguments, and so of the last results, are state.
inline unsigned countStates(mlir::FunctionOpInterface function) {
  unsigned count = 0, all = function.getNumArguments();
  while (count < std::min(all, function.getNumResults()) &&
         function.getArgAttr(all - count - 1, stateAttrName))
    ++count;
  return count;
}

inline mlir::DenseElementsAttr
getInitialState(mlir::FunctionOpInterface function, unsigned argument) {
  return function.getArgAttrOfType<mlir::DenseElementsAttr>(argument,
                                                            stateAttrName);
}

/// The attributes of a state's argument, given its first value; or of its
/// result, given a `UnitAttr`.
inline mlir::DictionaryAttr describeState(mlir::Attribute value) {
  return mlir::DictionaryAttr::get(value.getContext(),
                                   {{stateAttrName, value}});
}

/// Checks that each state has an argument, a result and a first value that
/// agree.
mlir::LogicalResult verifyStates(mlir::FunctionOpInterface function);

} // namespace lanewise::lw

#endif // LANEWISE_DIALECT_LW_STATE_H
