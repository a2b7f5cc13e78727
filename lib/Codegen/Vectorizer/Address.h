//===- Address.h - Where vector code loads and stores -----------*- C++ -*-===//
//
// Vector code indexes flat memrefs. The form of an index says which pointers
// the machine code is to keep: the left operand of each addition is one, and
// the right operand is the distance from it.
//
//   %row = arith.muli %i, %c64             row    = a + 64 * i
//   %anchor = arith.addi %row, %c1024      anchor = row + 1024
//   %next = arith.addi %anchor, %c4
//   vector.load %a[%next]                  ldr q0, [anchor, #16]
//
// A load that may fall in the padding selects its memref and its index by one
// condition, which together are the choice of a pointer.
//
//===----------------------------------------------------------------------===//

#ifndef LANEWISE_CODEGEN_VECTORIZER_ADDRESS_H
#define LANEWISE_CODEGEN_VECTORIZER_ADDRESS_H

#include "mlir/IR/Value.h"

#include <optional>

namespace lanewise {

/// An element of a flat memref.
struct Address {
  mlir::Value buffer;
  /// Null for the first element.
  mlir::Value index;

  /// What a load, a store or a prefetch of a flat memref touches.
  static std::optional<Address> of(mlir::Operation *op);

  std::pair<mlir::Value, mlir::Value> getKey() const { return {buffer, index}; }
};

/// An address that is `offset` elements from `base`.
struct OffsetAddress {
  Address base;
  mlir::Value offset;
};

/// An address that is one of two.
struct ChosenAddress {
  mlir::Value condition;
  Address ifTrue, ifFalse;
};

/// At most one of these matches. If neither does, the address is the start of a
/// buffer.
std::optional<OffsetAddress> matchOffset(Address address);
std::optional<ChosenAddress> matchChoice(Address address);

/// The innermost block that defines one of the values. Null ones are skipped.
mlir::Block *findInnermostBlock(llvm::ArrayRef<mlir::Value> values);

} // namespace lanewise

#endif // LANEWISE_CODEGEN_VECTORIZER_ADDRESS_H
