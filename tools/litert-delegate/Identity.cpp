//===- Identity.cpp - What tells a delegate's model from others -----------===//

#include "Delegate.h"

using namespace mlir;

namespace lanewise::litert {
using namespace tflite;

/// An absent vector has no elements.
template <typename T>
static auto getAll(const flatbuffers::Vector<T> *vector) {
  return llvm::map_range(llvm::seq<unsigned>(flatbuffers::VectorLength(vector)),
                         [=](unsigned i) { return vector->Get(i); });
}

static uint64_t hashWords(ArrayRef<int32_t> words) {
  return lanewise_extend_hash(LANEWISE_EMPTY_HASH, words.data(),
                              words.size() * sizeof(int32_t));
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
  return hashWords(words);
}

/// Each place in the file at which LiteRT will point a tensor of `subgraph`.
static std::vector<lanewise_anchor>
listAnchors(const char *start, const schema::Subgraph &subgraph) {
  const auto *buffers = schema::GetModel(start)->buffers();
  std::vector<lanewise_anchor> anchors;
  for (auto [index, tensor] : llvm::enumerate(getAll(subgraph.tensors()))) {
    if (tensor->name())
      anchors.push_back({LANEWISE_NAME_ANCHOR, index,
                         size_t(tensor->name()->c_str() - start)});
    if (tensor->buffer() >= flatbuffers::VectorLength(buffers))
      continue;
    const schema::Buffer &buffer = *buffers->Get(tensor->buffer());
    if (flatbuffers::VectorLength(buffer.data()) > 0)
      anchors.push_back(
          {LANEWISE_DATA_ANCHOR, index,
           size_t(reinterpret_cast<const char *>(buffer.data()->data()) -
                  start)});
    else if (buffer.offset() > 1 && buffer.size() > 0)
      anchors.push_back({LANEWISE_DATA_ANCHOR, index, buffer.offset()});
  }
  // Names come first, since LiteRT may copy some kinds of data.
  llvm::sort(anchors, [](lanewise_anchor a, lanewise_anchor b) {
    return std::pair(a.kind, a.tensor) < std::pair(b.kind, b.tensor);
  });
  return anchors;
}

std::vector<lanewise_subgraph> describeSubgraphs(llvm::MemoryBufferRef file) {
  const char *start = file.getBufferStart();
  const schema::Model &model = *schema::GetModel(start);
  std::vector<lanewise_subgraph> entries;
  // An anchor must tell apart the subgraphs that have the same wiring.
  std::map<std::tuple<uint64_t, size_t, size_t>, unsigned> uses;
  for (const schema::Subgraph *subgraph : getAll(model.subgraphs())) {
    entries.push_back({hashWiring(model, *subgraph), {}, LANEWISE_EMPTY_HASH});
    for (lanewise_anchor anchor : listAnchors(start, *subgraph))
      ++uses[{entries.back().wiring_hash, anchor.tensor, anchor.offset}];
  }
  for (auto [entry, subgraph] : llvm::zip(entries, getAll(model.subgraphs())))
    for (lanewise_anchor anchor : listAnchors(start, *subgraph))
      if (uses[{entry.wiring_hash, anchor.tensor, anchor.offset}] == 1) {
        entry.anchor = anchor;
        break;
      }
  return entries;
}

/// The ops that have no option but a fused activation.
static constexpr StringLiteral plainOps[] = {"ABS",
                                             "ADD",
                                             "CEIL",
                                             "COS",
                                             "DIV",
                                             "ELU",
                                             "EQUAL",
                                             "EXP",
                                             "FLOOR",
                                             "FLOOR_DIV",
                                             "FLOOR_MOD",
                                             "GREATER",
                                             "GREATER_EQUAL",
                                             "HARD_SWISH",
                                             "LESS",
                                             "LESS_EQUAL",
                                             "LOG",
                                             "LOGICAL_AND",
                                             "LOGICAL_NOT",
                                             "LOGICAL_OR",
                                             "LOGISTIC",
                                             "MAXIMUM",
                                             "MINIMUM",
                                             "MUL",
                                             "NEG",
                                             "NOT_EQUAL",
                                             "POW",
                                             "RELU",
                                             "RELU6",
                                             "ROUND",
                                             "RSQRT",
                                             "SELECT",
                                             "SELECT_V2",
                                             "SIN",
                                             "SQRT",
                                             "SQUARE",
                                             "SQUARED_DIFFERENCE",
                                             "SUB",
                                             "TANH"};

void refuseUncheckedNodes(Source &source) {
  const SourceGraph &graph = source.survey.graph;
  llvm::DenseSet<unsigned> computed(llvm::from_range, graph.inputs);
  auto isPlain = [&](unsigned tensor) {
    const schema::Quantization *quantization =
        source.getSubgraph().tensors()->Get(tensor)->quantization();
    return computed.contains(tensor) &&
           !(quantization && flatbuffers::VectorLength(quantization->scales()));
  };
  for (auto [index, node] : llvm::enumerate(graph.nodes)) {
    computed.insert_range(node.outputs);
    if (!llvm::is_contained(plainOps, node.type) ||
        !llvm::all_of(llvm::concat<const unsigned>(node.inputs, node.outputs),
                      isPlain))
      source.survey.refusals.try_emplace(index, Refusal{kNoAnchor.str()});
  }
}

static schema::Activation getActivation(const schema::Operator &op,
                                        StringRef type) {
  // LiteRT ignores a table that belongs to another op.
  if (const auto *options = type == "ADD"   ? op.options_as_Add()
                            : type == "SUB" ? op.options_as_Sub()
                                            : nullptr)
    return options->activation();
  if (const auto *options = type == "MUL"   ? op.options_as_Mul()
                            : type == "DIV" ? op.options_as_Div()
                                            : nullptr)
    return options->activation();
  return schema::Activation::NONE;
}

/// LiteRT's TfLiteType numbers the types differently from the file.
static int32_t getRuntimeType(schema::ElementType type) {
  int32_t number = llvm::to_underlying(type);
  if (type == schema::ElementType::FLOAT16)
    return 10;
  return number >= 2 && number <= 9 ? number : number + 1;
}

uint64_t hashDetails(const Source &source, ArrayRef<Part> parts) {
  const schema::Subgraph &subgraph = source.getSubgraph();
  std::vector<int32_t> words;
  for (const Part &part : parts)
    for (unsigned index : part.cut.nodes) {
      const SourceGraph::Node &node = source.survey.graph.nodes[index];
      words.push_back(llvm::to_underlying(
          getActivation(*subgraph.operators()->Get(index), node.type)));
      for (unsigned tensor :
           llvm::concat<const unsigned>(node.inputs, node.outputs))
        llvm::append_values(
            words, getRuntimeType(subgraph.tensors()->Get(tensor)->type()), 0);
    }
  return hashWords(words);
}

} // namespace lanewise::litert
