//===- EntryInfo.cpp - How a compiled entry is called ---------------------===//

#include "lanewise/Codegen/EntryInfo.h"

#include "lanewise/Codegen/Options.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace lanewise;

static constexpr StringLiteral attrName = "lwk.entry";

SizeProduct SizeProduct::of(const Size &size) {
  if (size.getTerms().size() != 1 || size.getTerms().front().factor < 0)
    return size == 0 ? SizeProduct{0, {}} : SizeProduct{1, {}, size};
  SizeProduct product{size.getTerms().front().factor, {}};
  for (const auto &atom : size.getTerms().front().atoms) {
    if (atom->op)
      product.rest = product.rest * Size({1, {atom}});
    else
      product.sizes.push_back(atom->symbol);
  }
  return product;
}

Size SizeProduct::getSize() const {
  Size size = rest * factor;
  for (unsigned position : sizes)
    size = size * Size::symbol(position);
  return size;
}

/// Encodes a number as an integer, a symbol as `[position]`, and anything else
/// as `[op, lhs, rhs]`.
static Attribute encode(Builder &builder, const Size &size) {
  return size.fold<Attribute>(
      [&](int64_t number) { return builder.getI64IntegerAttr(number); },
      [&](unsigned symbol) { return builder.getI64ArrayAttr(symbol); },
      [&](Size::Op op, Attribute lhs, Attribute rhs) {
        return builder.getArrayAttr(
            {builder.getI64IntegerAttr(int64_t(op)), lhs, rhs});
      });
}

static Size decodeSize(Attribute attr) {
  if (auto number = dyn_cast<IntegerAttr>(attr))
    return number.getInt();
  auto parts = cast<ArrayAttr>(attr);
  int64_t head = cast<IntegerAttr>(parts[0]).getInt();
  if (parts.size() == 1)
    return Size::symbol(head);
  return Size::apply(Size::Op(head), decodeSize(parts[1]),
                     decodeSize(parts[2]));
}

static Attribute encode(Builder &builder, ArrayRef<SizeProduct> products) {
  return builder.getArrayAttr(
      llvm::map_to_vector(products, [&](const SizeProduct &product) {
        return encode(builder, product.getSize());
      }));
}

static SmallVector<SizeProduct> decode(Attribute attr) {
  SmallVector<SizeProduct> products;
  for (Attribute size : cast<ArrayAttr>(attr))
    products.push_back(SizeProduct::of(decodeSize(size)));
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
  auto tests = llvm::map_to_vector(
      conditions, [&](const SizeCondition &condition) -> Attribute {
        return builder.getArrayAttr(
            {encode(builder, condition.size),
             builder.getBoolAttr(condition.isEquality)});
      });
  auto parts =
      llvm::map_to_vector(state, [&](const StatePart &part) -> Attribute {
        return builder.getArrayAttr(
            {builder.getI64IntegerAttr(part.offset), part.initial});
      });
  module->setAttr(
      attrName,
      builder.getDictionaryAttr(
          {{"sizes", builder.getI64IntegerAttr(numSizes)},
           {"inputs", encodeShapes(inputShapes)},
           {"outputs", encodeShapes(outputShapes)},
           {"workspace", encode(builder, workspace)},
           {"strided_axes", builder.getDenseI64ArrayAttr(stridedAxes)},
           {"aliases", builder.getArrayAttr(lists)},
           {"conditions", builder.getArrayAttr(tests)},
           {"state", builder.getArrayAttr(parts)},
           {"state_bytes", builder.getI64IntegerAttr(stateBytes)},
           {"custom_functions",
            builder.getStrArrayAttr(
                llvm::to_vector_of<StringRef>(customFunctions))}}));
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
  for (auto test :
       fields.getAs<ArrayAttr>("conditions").getAsRange<ArrayAttr>())
    info.conditions.push_back(
        {decodeSize(test[0]), cast<BoolAttr>(test[1]).getValue()});
  for (auto part : fields.getAs<ArrayAttr>("state").getAsRange<ArrayAttr>())
    info.state.push_back({cast<IntegerAttr>(part[0]).getInt(),
                          cast<DenseElementsAttr>(part[1])});
  info.stateBytes = fields.getAs<IntegerAttr>("state_bytes").getInt();
  for (StringRef name : fields.getAs<ArrayAttr>("custom_functions")
                            .getAsValueRange<StringAttr>())
    info.customFunctions.emplace_back(name);
  CodegenOptions options = CodegenOptions::lookup(module);
  info.threads = options.threads;
  info.profile = options.profile;
  return info;
}
