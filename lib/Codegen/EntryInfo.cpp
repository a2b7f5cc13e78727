//===- EntryInfo.cpp - How a compiled entry is called ---------------------===//

#include "lanewise/Codegen/EntryInfo.h"

#include "lanewise/Codegen/Options.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace lanewise;

static constexpr StringLiteral attrName = "lwk.entry";

/// Each product is stored as its factor and then its sizes.
static Attribute encode(Builder &builder, ArrayRef<SizeProduct> products) {
  return builder.getArrayAttr(
      llvm::map_to_vector(products, [&](const SizeProduct &product) {
        SmallVector<int64_t> numbers{product.factor};
        llvm::append_range(numbers, product.sizes);
        return Attribute(builder.getDenseI64ArrayAttr(numbers));
      }));
}

static SmallVector<SizeProduct> decode(Attribute attr) {
  SmallVector<SizeProduct> products;
  for (auto numbers : cast<ArrayAttr>(attr).getAsRange<DenseI64ArrayAttr>()) {
    products.push_back({numbers[0], {}});
    llvm::append_range(products.back().sizes,
                       numbers.asArrayRef().drop_front());
  }
  return products;
}

bool EntryInfo::isExtended() const {
  return hasHooks() || llvm::sum_of(stridedAxes) > 0;
}

void EntryInfo::attachTo(ModuleOp module) const {
  Builder builder(module);
  auto encodeShapes = [&](ArrayRef<SmallVector<SizeProduct>> shapes) {
    return builder.getArrayAttr(llvm::map_to_vector(
        shapes, [&](const auto &shape) { return encode(builder, shape); }));
  };
  auto lists = llvm::map_to_vector(aliases, [&](ArrayRef<int64_t> inputs) {
    return Attribute(builder.getDenseI64ArrayAttr(inputs));
  });
  module->setAttr(attrName, builder.getDictionaryAttr(
                                {{"sizes", builder.getI64IntegerAttr(numSizes)},
                                 {"inputs", encodeShapes(inputShapes)},
                                 {"outputs", encodeShapes(outputShapes)},
                                 {"workspace", encode(builder, workspace)},
                                 {"strided_axes",
                                  builder.getDenseI64ArrayAttr(stridedAxes)},
                                 {"aliases", builder.getArrayAttr(lists)}}));
}

EntryInfo lanewise::getEntryInfo(ModuleOp module) {
  auto fields = module->getAttrOfType<DictionaryAttr>(attrName);
  EntryInfo info;
  info.numSizes = fields.getAs<IntegerAttr>("sizes").getInt();
  for (Attribute shape : fields.getAs<ArrayAttr>("inputs"))
    info.inputShapes.push_back(decode(shape));
  for (Attribute shape : fields.getAs<ArrayAttr>("outputs"))
    info.outputShapes.push_back(decode(shape));
  info.workspace = decode(fields.get("workspace"));
  info.stridedAxes.assign(
      fields.getAs<DenseI64ArrayAttr>("strided_axes").asArrayRef());
  for (Attribute inputs : fields.getAs<ArrayAttr>("aliases"))
    info.aliases.emplace_back(cast<DenseI64ArrayAttr>(inputs).asArrayRef());
  CodegenOptions options = CodegenOptions::lookup(module);
  info.threads = options.threads;
  info.profile = options.profile;
  return info;
}
