//===- AttentionOps.cpp - ONNX's attention and rotary embedding -----------===//

#include "NodeBuilder.h"

#include "lanewise/Import/SourceGraph.h"

using namespace mlir;
using lanewise::lw::Predicate;

namespace lanewise::onnx {
namespace {

constexpr double kMasked = -std::numeric_limits<double>::infinity();

/// From `[batch, length, heads·size]` to `[batch, length, heads, size]`.
Tensor splitHeads(NodeBuilder &n, Tensor x, StringRef attribute) {
  int64_t heads = n.getInt(attribute);
  std::optional<Size> size = n.divideEvenly(x.extent(2), heads);
  if (!size)
    return n.fail(quoteName(attribute) + " does not divide a last axis of " +
                  n.format(x.extent(2)));
  return x.reshapeTo({x.extent(0), x.extent(1), heads, *size});
}

/// Whether each query may see each key, as far as their positions say. Null if
/// all may.
Tensor allowByPosition(NodeBuilder &n, const Size &queries, const Size &keys) {
  Type type = n.getI32Type();
  Tensor lengths =
      n.input(6) ? n.input(6).cast(type).alongAxis(0, 4) : n.input(6);
  Tensor first = lengths
                     ? lengths - n.fromSizes(type, queries, /*isList=*/false)
                     : n.fromSizes(type, n.input(4) ? n.input(4).extent(2) : 0,
                                   /*isList=*/false);
  Tensor key = n.iota(type, keys),
         query = n.iota(type, queries).alongAxis(0, 2) + first;
  Tensor allowed = lengths ? key.compare(Predicate::Lt, lengths) : lengths;
  auto require = [&](Predicate predicate, int64_t distance) {
    Tensor own = key.compare(
        predicate,
        query + double(std::clamp<int64_t>(distance, -(1 << 30), 1 << 30)));
    allowed = allowed ? allowed.apply<lw::AndOp>(own) : own;
  };
  if (int64_t ahead =
          n.getInt("is_causal", 0) ? 0 : n.getInt("right_window_size", -1);
      ahead >= 0)
    require(Predicate::Le, ahead);
  if (int64_t behind = n.getInt("left_window_size", -1); behind >= 0)
    require(Predicate::Ge, -behind);
  return allowed;
}

/// What is added to the scores. Null if nothing is.
Tensor getBias(NodeBuilder &n, Tensor scores) {
  Tensor bias = n.input(3), zero = scores.scalar(0),
         masked = scores.scalar(kMasked);
  if (bias) {
    bias = lw::isBool(bias.element()) ? bias.select(zero, masked)
                                      : bias.cast(scores.element());
    // A short mask hides the remaining keys.
    if (Size lacking = scores.extent(-1) - bias.extent(-1);
        bias.rank() > 0 && lacking != 0) {
      Sizes pads(2 * bias.rank(), 0);
      pads.back() = lacking;
      bias = n.requireNonNegative(lacking)
                 ? bias.padBy(pads, lw::PadMode::Constant, masked)
                 : n.fail("Attention's mask is longer than its keys");
    }
  }
  Tensor allowed = allowByPosition(n, scores.extent(-2), scores.extent(-1));
  return allowed ? allowed.select(bias ? bias : zero, masked) : bias;
}

/// Returns the result, and stores the scores as the only entry of
/// `laterOutputs`.
Tensor attend(NodeBuilder &n, Tensor queries, Tensor keys, Tensor values) {
  std::optional<Size> group = n.divideEvenly(queries.extent(1), keys.extent(1));
  if (!group)
    return n.fail(
        "Attention needs a whole number of query heads for each head of keys");
  // Query heads that share a head of keys become rows of one product, so the
  // keys need not be repeated.
  auto multiply = [&](Tensor x, Tensor shared, bool isTransposed) {
    Tensor product = x.reshapeTo({x.extent(0), keys.extent(1),
                                  *group * x.extent(2), x.extent(3)})
                         .apply<lw::MatMulOp>(shared, Value(), isTransposed);
    return product.reshapeTo(
        {product.extent(0), x.extent(1), x.extent(2), product.extent(3)});
  };
  double scale = n.has("scale") ? n.getFloat("scale", 1)
                                : 1 / std::sqrt(double(queries.dim(3)));
  Tensor scores = multiply(queries * scale, keys, /*isTransposed=*/true);
  if (float cap = n.getFloat("softcap", 0); cap > 0)
    scores = (scores / cap).apply<lw::TanhOp>() * cap;
  Tensor bias = getBias(n, scores), biased = bias ? scores + bias : scores;
  if (!n.hasFailed() && biased.rank() != 4)
    return n.fail("Attention's mask has more than 4 axes");
  Tensor weights = biased.apply<lw::SoftmaxOp>(3, APFloat(1.0F));
  // A query that sees no key gives 0, where a softmax gives NaN.
  if (bias && bias.rank() > 0)
    weights = bias.reduce(lw::ReduceKind::Max, bias.rank() - 1)
                  .compare(Predicate::Eq, bias.scalar(kMasked))
                  .select(bias.scalar(0), weights);
  int64_t mode = n.getInt("qk_matmul_output_mode", 0);
  n.laterOutputs = {mode == 3 ? weights : mode == 2 ? biased : scores};
  return multiply(weights, values, /*isTransposed=*/false);
}

Tensor attention(NodeBuilder &n) {
  int64_t rank = n.input(0).rank();
  if ((rank != 3 && rank != 4) || n.input(1).rank() != rank ||
      n.input(2).rank() != rank || bool(n.input(4)) != bool(n.input(5)) ||
      (n.input(4) && n.input(6)))
    return n.fail("Attention needs 'Q', 'K' and 'V' of rank 3 or 4, and either "
                  "both past tensors or none");
  auto get = [&](size_t index) {
    Tensor x = n.input(index);
    if (rank == 3)
      x = splitHeads(n, x, index == 0 ? "q_num_heads" : "kv_num_heads")
              .transpose({0, 2, 1, 3});
    return index > 0 && n.input(index + 3)
               ? n.concatenate({n.input(index + 3), x}, 2)
               : x;
  };
  Tensor queries = get(0), keys = get(1), values = get(2);
  Type real = n.getF32Type();
  Tensor result =
      attend(n, queries.cast(real), keys.cast(real), values.cast(real));
  if (n.hasFailed())
    return result;
  n.laterOutputs = {keys, values,
                    n.laterOutputs.front().cast(queries.element())};
  if (rank == 3)
    result = result.transpose({0, 2, 1, 3})
                 .reshapeTo({result.extent(0), result.extent(2),
                             result.extent(1) * result.extent(3)});
  return result.cast(queries.element());
}

Tensor rotaryEmbedding(NodeBuilder &n) {
  Tensor input = n.input(0);
  if (input.rank() != 3 && input.rank() != 4)
    return n.fail("RotaryEmbedding needs an input of rank 3 or 4");
  Tensor x = input.rank() == 3 ? splitHeads(n, input, "num_heads") : input;
  int64_t size = x.dim(3), turned = n.getInt("rotary_embedding_dim", 0);
  if (turned == 0)
    turned = size;
  if (turned < 0 || turned > size || turned % 2 != 0)
    return n.fail("RotaryEmbedding turns an even number of elements, up to the "
                  "size of a head");
  int64_t pairs = turned / 2;
  auto getAngles = [&](Tensor cache) {
    if (n.input(3))
      cache = cache.apply<lw::GatherOp>(n.input(3), 0);
    if (cache.rank() != 3)
      return n.fail("RotaryEmbedding's caches have the wrong rank");
    return cache.slice(2, 0, pairs).addAxis(input.rank() == 3 ? 2 : 1);
  };
  Tensor cosine = getAngles(n.input(1)), sine = getAngles(n.input(2));
  bool interleaves = n.getInt("interleaved", 0);
  Tensor a = x.slice(3, 0, pairs, interleaves ? 2 : 1),
         b = interleaves ? x.slice(3, 1, pairs, 2) : x.slice(3, pairs, pairs);
  Tensors parts = {cosine * a - sine * b, sine * a + cosine * b};
  if (interleaves)
    parts = {
        n.make<lw::StackOp>(x.element(), llvm::to_vector_of<Value>(parts), 4)
            .reshapeTo({x.extent(0), x.extent(1), x.extent(2), turned})};
  if (turned < size)
    parts.push_back(x.slice(3, turned, size - turned));
  return n.concatenate(parts, 3).reshapeTo(input.sizes());
}

constexpr Operator kOperators[] = {
    {"Attention", attention, Float,
     "Q K V attn_mask? past_key? past_value? nonpad_kv_seqlen?",
     "is_causal kv_num_heads left_window_size q_num_heads "
     "qk_matmul_output_mode=0|1|2|3 right_window_size scale softcap "
     "softmax_precision",
     "computed in f32"},
    {"RotaryEmbedding", inF32<rotaryEmbedding>, Float,
     "X cos_cache sin_cache position_ids?",
     "interleaved num_heads rotary_embedding_dim"},
};

} // namespace

ArrayRef<Operator> getAttentionOperators() { return kOperators; }

} // namespace lanewise::onnx
