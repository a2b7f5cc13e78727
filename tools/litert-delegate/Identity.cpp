//===- Identity.cpp - What tells a delegate's model from others -----------===//

#include "Delegate.h"
#include "library/manifest.h"

using namespace mlir;

namespace lanewise::litert {
using namespace tflite;

/// An absent vector has no elements.
template <typename T>
static auto getAll(const flatbuffers::Vector<T> *vector) {
  return llvm::map_range(llvm::seq<unsigned>(flatbuffers::VectorLength(vector)),
                         [=](unsigned i) { return vector->Get(i); });
}

static uint64_t hashWiring(const schema::Model &model,
                           const schema::Subgraph &subgraph) {
  std::vector<int32_t> words;
  for (const schema::Operator *op : getAll(subgraph.operators())) {
    // LiteRT refuses such a file.
    if (op->code_index() >= flatbuffers::VectorLength(model.operator_codes()))
      continue;
    const auto &code = *model.operator_codes()->Get(op->code_index());
    words.push_back(std::max<int32_t>(llvm::to_underlying(code.code()),
                                      code.narrow_code()));
    for (const auto *list : {op->inputs(), op->outputs()}) {
      words.push_back(flatbuffers::VectorLength(list));
      llvm::append_range(words, getAll(list));
    }
  }
  return lanewise_extend_hash(LANEWISE_EMPTY_HASH, words.data(),
                              words.size() * sizeof(int32_t));
}

/// Each place in the file at which LiteRT will point a tensor of `subgraph`.
static std::vector<lanewise_anchor>
listAnchors(const Source &source, const schema::Subgraph &subgraph) {
  const char *start = source.file.getBufferStart();
  const auto *buffers = source.getModel().buffers();
  std::vector<lanewise_anchor> anchors;
  for (auto [index, tensor] : llvm::enumerate(getAll(subgraph.tensors()))) {
    if (tensor->name())
      anchors.push_back({index, true, size_t(tensor->name()->c_str() - start)});
    if (tensor->buffer() >= flatbuffers::VectorLength(buffers))
      continue;
    if (const auto *data = buffers->Get(tensor->buffer())->data();
        flatbuffers::VectorLength(data) > 0)
      anchors.push_back(
          {index, false,
           size_t(reinterpret_cast<const char *>(data->data()) - start)});
  }
  // Names come first, since LiteRT may copy some kinds of data.
  llvm::sort(anchors, [](lanewise_anchor a, lanewise_anchor b) {
    return std::pair(!a.is_name, a.tensor) < std::pair(!b.is_name, b.tensor);
  });
  return anchors;
}

FailureOr<std::string> describeIdentity(const Source &source) {
  const schema::Model &model = source.getModel();
  std::string hashes;
  // An anchor that two subgraphs share would not tell them apart.
  llvm::DenseSet<size_t> shared;
  for (auto [index, subgraph] : llvm::enumerate(getAll(model.subgraphs()))) {
    hashes += llvm::formatv("{0:x}, ", hashWiring(model, *subgraph));
    if (index != source.subgraph)
      for (lanewise_anchor anchor : listAnchors(source, *subgraph))
        shared.insert(anchor.offset);
  }
  StringRef bytes = source.file.getBuffer();
  for (lanewise_anchor anchor : listAnchors(source, source.getSubgraph()))
    if (!shared.contains(anchor.offset))
      return llvm::formatv(".file_bytes = {0}, .file_hash = {1:x},\n"
                           ".anchor = {{{2}, {3}, {4}},\n"
                           ".wiring_hashes = (const uint64_t[]){{{5}},\n"
                           ".subgraph_count = {6}, .subgraph = {7},\n",
                           bytes.size(),
                           lanewise_extend_hash(LANEWISE_EMPTY_HASH,
                                                bytes.data(), bytes.size()),
                           anchor.tensor, anchor.is_name, anchor.offset, hashes,
                           model.subgraphs()->size(), source.subgraph)
          .str();
  return emitError(source.location,
                   "the delegate could not recognize this model, since no "
                   "tensor has a name or data of its own; name one");
}

} // namespace lanewise::litert
