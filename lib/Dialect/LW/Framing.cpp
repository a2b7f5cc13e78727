//===- Framing.cpp - Where an input lies in a frame -----------------------===//

#include "lanewise/Dialect/LW/Framing.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace lanewise::lw {

DictionaryAttr Framing::toAttr(MLIRContext *context) const {
  Builder builder(context);
  return builder.getDictionaryAttr(
      {{"format", builder.getStringAttr(format)},
       {"frame", builder.getDenseI64ArrayAttr({frameWidth, frameHeight})},
       {"input", builder.getDenseI64ArrayAttr({inputWidth, inputHeight})},
       {"fit", builder.getStringAttr(fitNames[size_t(fit)])},
       {"region", builder.getStringAttr(regionNames[size_t(region)])},
       {"turns", builder.getI64IntegerAttr(quarterTurns)},
       {"mirror", builder.getBoolAttr(mirrors)}});
}

std::optional<Framing> Framing::read(Attribute attribute) {
  auto fields = dyn_cast<DictionaryAttr>(attribute);
  if (!fields)
    return std::nullopt;
  Framing framing;
  auto readText = [&](StringRef name) {
    auto text = fields.getAs<StringAttr>(name);
    return text ? text.getValue() : StringRef();
  };
  auto readChoice = [&](StringRef name, ArrayRef<llvm::StringLiteral> all) {
    return (llvm::find(all, readText(name)) - all.begin()) % std::ssize(all);
  };
  auto readSides = [&](StringRef name, int64_t least, int64_t &width,
                       int64_t &height) {
    if (auto sides = fields.getAs<DenseI64ArrayAttr>(name);
        sides && sides.size() == 2) {
      width = std::clamp(sides[0], least, maxSide);
      height = std::clamp(sides[1], least, maxSide);
    }
  };
  framing.format = readText("format");
  readSides("frame", 0, framing.frameWidth, framing.frameHeight);
  readSides("input", 1, framing.inputWidth, framing.inputHeight);
  framing.fit = Fit(readChoice("fit", fitNames));
  framing.region = Region(readChoice("region", regionNames));
  if (auto turns = fields.getAs<IntegerAttr>("turns"))
    framing.quarterTurns = int64_t(turns.getValue().getLimitedValue(3));
  if (auto mirror = fields.getAs<BoolAttr>("mirror"))
    framing.mirrors = mirror.getValue();
  // The reads above replace what is missing or out of range, so a round trip
  // detects it.
  if (framing.toAttr(fields.getContext()) != fields)
    return std::nullopt;
  return framing;
}

} // namespace lanewise::lw
