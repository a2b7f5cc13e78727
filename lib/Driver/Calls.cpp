//===- Calls.cpp - Several calls of a model in a row ----------------------===//

#include "Calls.h"

using namespace mlir;

namespace lanewise {

static RankedTensorType addFirstAxis(RankedTensorType type, int64_t size) {
  return RankedTensorType::Builder(type).insertDim(size, 0);
}

Port addCallAxis(Port port) {
  port.type = addFirstAxis(port.type, ShapedType::kDynamic);
  return port;
}

FailureOr<std::vector<TensorValue>> makeCalls(ArrayRef<TensorValue> inputs,
                                              Call call, Location model) {
  auto counts = llvm::map_to_vector(inputs, [](const TensorValue &input) {
    return input.type.getDimSize(0);
  });
  if (counts.empty() || counts.front() == 0 || !llvm::all_equal(counts))
    return emitError(model)
           << "--calls needs inputs whose first axes all count the same calls, "
              "at least one, but they count "
           << formatShape(counts);
  std::vector<TensorValue> outputs;
  for (int64_t turn : llvm::seq(counts.front())) {
    std::vector<TensorValue> own;
    for (const TensorValue &input : inputs) {
      size_t bytes = input.bytes.size() / counts.front();
      own.push_back({RankedTensorType::Builder(input.type).dropDim(0),
                     ArrayRef(input.bytes).slice(turn * bytes, bytes)});
    }
    FailureOr<std::vector<TensorValue>> results = call(own);
    if (failed(results))
      return failure();
    outputs.resize(results->size());
    for (auto [output, result] : llvm::zip_equal(outputs, *results)) {
      output.type = addFirstAxis(result.type, counts.front());
      llvm::append_range(output.bytes, result.bytes);
    }
  }
  return outputs;
}

} // namespace lanewise
