//===- EinsumOps.cpp - ONNX's Einsum, as matrix products ------------------===//

#include "NodeBuilder.h"

#include "lanewise/Import/SourceGraph.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace lanewise::onnx {
namespace {

/// A tensor, with a label for each axis. The axes of an ellipsis get the labels
/// 1, 2 and so on, which are no letters.
struct Term {
  int64_t find(char label) const { return int64_t(labels.find(label)); }
  bool has(char label) const { return StringRef(labels).contains(label); }
  Sizes getSizes(StringRef some) const {
    return llvm::map_to_vector<4>(
        some, [&](char label) { return x.extent(find(label)); });
  }
  /// `order` has each label once.
  Tensor arrange(StringRef order) const {
    return x.transpose(
        llvm::map_to_vector(order, [&](char label) { return find(label); }));
  }

  Tensor x;
  std::string labels;
};

/// Replaces an ellipsis by `count` labels, which are counted from its last
/// axis.
std::optional<std::string> expandEllipsis(StringRef text, int64_t count) {
  auto [before, after] = text.split("...");
  if (!llvm::all_of(llvm::concat<const char>(before, after), llvm::isAlpha) ||
      count < 0)
    return std::nullopt;
  std::string labels = before.str();
  for (int64_t label = text.contains("...") ? count : 0; label > 0; --label)
    labels += char(label);
  return labels + after.str();
}

/// Takes the diagonal of axes that have the same label, and sums over the
/// labels that are not `needed`.
Term shrink(NodeBuilder &n, Term term, StringRef needed) {
  for (size_t axis = 0; axis < term.labels.size() && !n.hasFailed();) {
    char label = term.labels[axis];
    size_t twin = term.labels.find(label, axis + 1);
    if (twin == std::string::npos) {
      ++axis;
      continue;
    }
    Size size = term.x.extent(int64_t(axis));
    if (!n.requireEqual(size, term.x.extent(int64_t(twin))))
      n.fail("Einsum takes a diagonal of axes that differ in size");
    term.labels.erase(twin, 1);
    Sizes merged = term.x.sizes();
    merged.erase(merged.begin() + twin);
    merged[axis] = size * size;
    int64_t length = n.getFixed(size);
    term.x = term.x.moveAxis(int64_t(twin), int64_t(axis) + 1)
                 .reshapeTo(merged)
                 .slice(int64_t(axis), 0, length, length + 1);
  }
  Shape summed;
  for (auto [axis, label] : llvm::enumerate(term.labels))
    if (!needed.contains(label))
      summed.push_back(int64_t(axis));
  std::erase_if(term.labels,
                [&](char label) { return !needed.contains(label); });
  term.x = term.x.reduce(lw::ReduceKind::Sum, summed).dropAxes(summed);
  return term;
}

Term multiply(NodeBuilder &n, Term lhs, Term rhs, const std::string &needed) {
  lhs = shrink(n, lhs, needed + rhs.labels);
  rhs = shrink(n, rhs, needed + lhs.labels);
  std::string batch, rows, columns, summed;
  for (char label : lhs.labels)
    (!rhs.has(label)                     ? rows
     : StringRef(needed).contains(label) ? batch
                                         : summed) += label;
  llvm::copy_if(rhs.labels, std::back_inserter(columns),
                [&](char label) { return !lhs.has(label); });

  Sizes depth = lhs.getSizes(summed);
  for (auto [size, other] : llvm::zip(depth, rhs.getSizes(summed)))
    if (size == 1)
      size = other;
  auto toMatrices = [&](const Term &term, const std::string &own) {
    Sizes whole = term.getSizes(batch + own), sizes = term.getSizes(batch);
    llvm::append_range(whole, depth);
    sizes.append({multiplyAll(term.getSizes(own)), multiplyAll(depth)});
    return term.arrange(batch + own + summed)
        .broadcastTo(whole)
        .reshapeTo(sizes);
  };
  Tensor a = toMatrices(lhs, rows), b = toMatrices(rhs, columns);
  Tensor product =
      summed.empty()
          ? a * b.moveAxis(b.rank() - 1, b.rank() - 2)
          : a.apply<lw::MatMulOp>(b, Value(), /*transpose_rhs=*/true);
  Sizes sizes = product.sizes();
  sizes.resize(batch.size());
  llvm::append_range(sizes, lhs.getSizes(rows));
  llvm::append_range(sizes, rhs.getSizes(columns));
  return {product.reshapeTo(sizes), batch + rows + columns};
}

Tensor einsum(NodeBuilder &n) {
  n.requireOneType();
  std::string equation = n.getString("equation", "").str();
  std::erase(equation, ' ');
  auto refuse = [&] {
    return n.fail("Einsum's equation " + quoteName(equation) +
                  " does not fit its inputs");
  };
  auto [left, right] = StringRef(equation).split("->");
  auto texts = llvm::to_vector(llvm::split(left, ','));
  if (texts.size() != n.inputs.size())
    return refuse();
  SmallVector<Term, 0> terms;
  std::string all;
  int64_t hidden = 0;
  for (auto [text, x] : llvm::zip(texts, n.inputs)) {
    int64_t own = text.contains("...") ? x.rank() + 3 - std::ssize(text) : 0;
    std::optional<std::string> labels = expandEllipsis(text, own);
    if (!labels || std::ssize(*labels) != x.rank())
      return refuse();
    hidden = std::max(hidden, own);
    all += *labels;
    terms.push_back({x, *labels});
  }

  std::string implied = "...";
  for (char label : llvm::seq_inclusive('A', 'z'))
    if (llvm::count(all, label) == 1)
      implied += label;
  std::optional<std::string> result = expandEllipsis(
      StringRef(equation).contains("->") ? right : implied, hidden);
  if (!result || llvm::any_of(*result, [&](char label) {
        return llvm::count(*result, label) > 1 ||
               !StringRef(all).contains(label);
      }))
    return refuse();

  Term total = terms.front();
  StringRef later = StringRef(all).drop_front(total.labels.size());
  for (const Term &term : llvm::drop_begin(terms)) {
    later = later.drop_front(term.labels.size());
    total = multiply(n, total, term, *result + later.str());
  }
  total = shrink(n, total, *result);
  return n.hasFailed() ? n.abandon() : total.arrange(*result);
}

constexpr Operator kOperators[] = {
    {"Einsum", inF32<einsum>, kNumber, "Inputs*", "equation",
     "multiplies from left to right"},
};

} // namespace

ArrayRef<Operator> getEinsumOperators() { return kOperators; }

} // namespace lanewise::onnx
