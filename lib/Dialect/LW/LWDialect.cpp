//===- LWDialect.cpp - The lw dialect's generated code --------------------===//

#include "lanewise/Dialect/LW/LWOps.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace lanewise::lw;

#include "lanewise/Dialect/LW/LWInterfaces.cpp.inc"
#include "lanewise/Dialect/LW/LWOpsDialect.cpp.inc"
#include "lanewise/Dialect/LW/LWOpsEnums.cpp.inc"

/// Inside an `oilist`, ODS would read `[2, 2]` as an array of attributes.
static ParseResult parseList(OpAsmParser &parser, DenseI64ArrayAttr &list) {
  return parser.parseCustomAttributeWithFallback(list);
}

static void printList(OpAsmPrinter &printer, Operation *,
                      DenseI64ArrayAttr list) {
  printer.printStrippedAttrOrType(list);
}

#define GET_OP_CLASSES
#include "lanewise/Dialect/LW/LWOps.cpp.inc"

namespace {
struct InlineEverything : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

/// The version in bytecode; docs/compatibility.md says when it rises. A file
/// without one is of version 1.
struct BytecodeVersion : BytecodeDialectInterface {
  explicit BytecodeVersion(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  static constexpr uint64_t current = 1;

  struct Version : DialectVersion {
    explicit Version(uint64_t number) : number(number) {}
    uint64_t number;
  };

  void writeVersion(DialectBytecodeWriter &writer) const final {
    writer.writeVarInt(current);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const final {
    uint64_t number = 0;
    if (failed(reader.readVarInt(number)))
      return nullptr;
    if (number <= current)
      return std::make_unique<Version>(number);
    reader.emitError() << "the file holds version " << number
                       << " of the lw dialect, but this Lanewise reads up to "
                          "version "
                       << current << "; use a newer Lanewise";
    return nullptr;
  }
};
} // namespace

void LWDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "lanewise/Dialect/LW/LWOps.cpp.inc"
      >();
  addInterfaces<BytecodeVersion, InlineEverything>();
}

Operation *LWDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                          Type type, Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  return elements ? ConstantOp::create(builder, loc, type, elements) : nullptr;
}
