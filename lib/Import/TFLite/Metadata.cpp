//===- Metadata.cpp - What a .tflite file says of its inputs --------------===//

#include "ModelFile.h"

#include <cmath>

using namespace mlir;

namespace lanewise::tflite {

/// Null if the vector is absent or too short.
template <typename Table>
static const Table *
getEntry(const flatbuffers::Vector<flatbuffers::Offset<Table>> *vector,
         size_t index) {
  return vector && index < vector->size() ? vector->Get(index) : nullptr;
}

/// A copy, since a buffer need not be aligned.
static std::string readMetadata(const schema::Model &model, StringRef file) {
  for (size_t i = 0; const auto *named = getEntry(model.metadata(), i); ++i) {
    const schema::Buffer *buffer = getEntry(model.buffers(), named->buffer());
    if (!buffer || flatbuffers::GetString(named->name()) != "TFLITE_METADATA")
      continue;
    if (buffer->offset() > 1)
      return file.substr(buffer->offset(), buffer->size()).str();
    if (buffer->data())
      return {buffer->data()->begin(), buffer->data()->end()};
  }
  return {};
}

static SmallVector<double, 3> toNumbers(const flatbuffers::Vector<float> *given,
                                        bool mayBeZero) {
  if (!given || (given->size() != 1 && given->size() != 3) ||
      !llvm::all_of(*given, [&](float number) {
        return std::isfinite(number) && (mayBeZero || number != 0);
      }))
    return {};
  SmallVector<double, 3> numbers(given->begin(), given->end());
  numbers.resize(llvm::all_equal(numbers) ? 1 : 3);
  return numbers;
}

Normalization ModelFile::getNormalization(unsigned tensor) const {
  std::string text = readMetadata(*model, bytes);
  flatbuffers::Verifier verifier(
      StringRef(text).bytes_begin(),
      std::min<size_t>(text.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (!verifier.VerifyBuffer<schema::Metadata>("M001"))
    return {};
  const auto *metadata = flatbuffers::GetRoot<schema::Metadata>(text.data());
  const auto *own = getEntry(metadata->subgraphs(),
                             llvm::find(*model->subgraphs(), subgraph) -
                                 model->subgraphs()->begin());
  SmallVector<int64_t> inputs = toIntegers(subgraph->inputs());
  const auto *place = llvm::find(inputs, tensor);
  const auto *input = own && place != inputs.end()
                          ? getEntry(own->inputs(), place - inputs.begin())
                          : nullptr;
  for (size_t i = 0; input && getEntry(input->steps(), i); ++i)
    if (const auto *found =
            input->steps()->Get(i)->step_as_MeansAndDeviations())
      return {toNumbers(found->means(), /*mayBeZero=*/true),
              toNumbers(found->deviations(), /*mayBeZero=*/false)};
  return {};
}

} // namespace lanewise::tflite
