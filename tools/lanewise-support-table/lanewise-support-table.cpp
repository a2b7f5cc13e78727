//===- lanewise-support-table.cpp - Prints docs/support.md ----------------===//

#include "lanewise/Conversion/TosaToLW.h"
#include "lanewise/Import/Import.h"
#include "llvm/Support/raw_ostream.h"

using namespace lanewise;

namespace {

struct Column {
  TypeFamily family;
  llvm::StringLiteral title;
};

constexpr Column kColumns[] = {
    {F32, "f32"},      {F16, "f16"},        {Int, "integer"},   {Bool, "bool"},
    {QInt8, "q-int8"}, {QUInt8, "q-uint8"}, {QInt16, "q-int16"}};

constexpr llvm::StringLiteral kPreface = R"(# Supported ops

<!-- To update: build/bin/lanewise-support-table > docs/support.md -->

These are the importers' own tables. A mark means that the op takes data of that type; `integer`
is 8, 16 or 32 bits of either sign, or `int64`, and `q-` means quantized. Any other op, type,
attribute or option is refused by name. `lanewise check MODEL` lists all that a model lacks, and
[Importing models](importing.md) says how to cut them off.
)";

constexpr llvm::StringLiteral kONNXPreface =
    R"(Opsets 7 to 29, and older ones where an op has not changed since. Quantized tensors are plain
integers here: each op that takes `f32` also runs between `DequantizeLinear` and `QuantizeLinear`,
on 8 and 16 bits.

)";

constexpr llvm::StringLiteral kTosaPreface =
    R"(Quantized types count as their stored integers. Zero points are constants, and shapes come
from `const_shape`. `i4` and `i48` may pass between TOSA ops, but not in or out of the graph.

)";

void printSection(llvm::StringRef format, llvm::StringRef preface,
                  std::vector<SupportedOp> ops) {
  llvm::sort(ops, [](const SupportedOp &a, const SupportedOp &b) {
    return a.name < b.name;
  });
  auto columns = llvm::filter_to_vector(kColumns, [&](const Column &column) {
    return llvm::any_of(
        ops, [&](const SupportedOp &op) { return op.types & column.family; });
  });

  llvm::raw_ostream &out = llvm::outs();
  out << "\n## " << format << "\n\n" << preface << "| Op |";
  for (const Column &column : columns)
    out << " " << column.title << " |";
  out << " Notes |\n|---|";
  for (size_t i = 0; i < columns.size(); ++i)
    out << ":-:|";
  out << "---|\n";
  for (const SupportedOp &op : ops) {
    out << "| `" << op.name << "` |";
    for (const Column &column : columns)
      out << (op.types & column.family ? " ✓ |" : " |");
    out << " " << op.notes << (op.notes.empty() ? "|\n" : " |\n");
  }
}

} // namespace

int main() {
  llvm::outs() << kPreface;
  printSection("TFLite", "", getSupportedTFLiteOps());
  printSection("ONNX", kONNXPreface, getSupportedONNXOps());
  printSection("TOSA", kTosaPreface, getSupportedTosaOps());
}
