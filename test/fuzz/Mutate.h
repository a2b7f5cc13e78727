//===- Mutate.h - Small random changes to files -----------------*- C++ -*-===//

#ifndef LANEWISE_TEST_FUZZ_MUTATE_H
#define LANEWISE_TEST_FUZZ_MUTATE_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <string>

namespace lanewise::fuzz {

/// Draws that are the same with every standard library.
class Random {
public:
  explicit Random(uint64_t seed) : engine(seed) {}

  size_t below(size_t count) { return engine() % count; }
  int64_t between(int64_t low, int64_t high) {
    return low + int64_t(below(high - low + 1));
  }
  bool oneIn(size_t count) { return below(count) == 0; }

  /// `items` must not be empty.
  template <typename Range>
  decltype(auto) pick(Range &&items) {
    return *std::next(std::begin(items), below(llvm::range_size(items)));
  }
  template <typename T>
  T pick(std::initializer_list<T> items) {
    return items.begin()[below(items.size())];
  }

  /// Small, near `old`, or at the edge of a type or a limit. Millions are left
  /// out: tensors of that size are valid, and only slow.
  int64_t changeInteger(int64_t old) {
    switch (below(8)) {
    case 0:
      return int64_t(uint64_t(old) + between(-2, 2));
    case 1:
      return int64_t(uint64_t(old) * pick({-1, 2, 3}));
    case 2:
      return (int64_t{1} << between(3, 8)) + between(-1, 1);
    case 3:
      return int64_t((uint64_t{1} << pick({30, 31, 31, 32, 39, 40, 62, 63})) *
                         pick({1, 1, -1}) +
                     between(-1, 1));
    default:
      return between(-1, 5);
    }
  }

  float changeFloat(float old) {
    using Limits = std::numeric_limits<float>;
    switch (below(4)) {
    case 0:
      return pick({0.F, -old, Limits::min(), Limits::denorm_min(),
                   Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
    case 1:
      return std::ldexp(1.F, int(between(-140, 127)));
    case 2:
      return std::ldexp(old, int(between(-20, 20)));
    default:
      return float(between(1, 24)) / 8;
    }
  }

  /// Drops, repeats or moves an element, or gives one to `change`.
  template <typename List, typename Change>
  void changeList(List &list, Change change) {
    if (list.empty()) {
      list.push_back(change(typename List::value_type()));
      return;
    }
    auto at = list.begin() + below(list.size());
    auto element = *at;
    switch (below(10)) {
    case 0:
      list.erase(at);
      break;
    case 1:
      list.insert(at, oneIn(2) ? element : change(element));
      break;
    case 2:
      std::swap(*at, pick(list));
      break;
    case 3:
      list.resize(below(oneIn(4) ? 19 : 7), element);
      break;
    default:
      *at = change(element);
    }
  }

  template <typename List>
  void changeIntegers(List &list) {
    changeList(list,
               [&](auto old) { return decltype(old)(changeInteger(old)); });
  }

  /// Changes one element of a tensor's data.
  template <typename T, typename Bytes>
  void changeElement(Bytes &bytes) {
    if (bytes.size() < sizeof(T))
      return;
    auto *at = &bytes[below(bytes.size() / sizeof(T)) * sizeof(T)];
    T element;
    std::memcpy(&element, at, sizeof(T));
    if constexpr (std::is_integral_v<T>)
      element = T(changeInteger(element));
    else
      element = changeFloat(element);
    std::memcpy(at, &element, sizeof(T));
  }

  /// Repeats or cuts a tensor's data to fit its shape, if that is small.
  template <typename Bytes, typename Shape>
  void fitData(Bytes &bytes, const Shape &shape, size_t elementBytes) {
    size_t size = elementBytes, old = bytes.size();
    for (int64_t extent : shape)
      if (extent < 0 || extent > 2048 || (size *= extent) > 2048)
        return;
    bytes.resize(size);
    for (size_t i = old; old != 0 && i < size; ++i)
      bytes[i] = bytes[i - old];
  }

private:
  std::mt19937_64 engine;
};

/// Changes an element type in all FlatBuffer `tensors` that have it, so that
/// they still agree. `fitData` is called on each that changed.
template <typename Tensors, typename Type, typename Fit>
void changeTypeEverywhere(Tensors &tensors, Type to, Random &random,
                          Fit fitData) {
  Type from = random.pick(tensors)->type;
  for (auto &tensor : tensors)
    if (tensor->type == from) {
      tensor->type = to;
      fitData(*tensor);
    }
}

/// The same for a size in their shapes.
template <typename Tensors, typename Fit>
void changeSizeEverywhere(Tensors &tensors, Random &random, Fit fitData) {
  const auto &shape = random.pick(tensors)->shape;
  int32_t from = shape.empty() ? 1 : random.pick(shape);
  auto to = int32_t(random.changeInteger(from));
  for (auto &tensor : tensors) {
    llvm::replace(tensor->shape, from, to);
    fitData(*tensor);
  }
}

template <typename List>
void moveToEnd(List &from, List &to) {
  llvm::move(from, std::back_inserter(to));
}

/// Each gives a changed copy of `file`, perhaps with a part of `donor`. It is
/// still well formed, so that it gets past the format's own checks. A file that
/// is not comes back as it is.
std::string mutateTFLite(llvm::StringRef file, llvm::StringRef donor,
                         Random &random);
std::string mutateONNX(llvm::StringRef file, llvm::StringRef donor,
                       Random &random);
std::string mutateTosa(llvm::StringRef file, llvm::StringRef donor,
                       Random &random);
std::string mutateGraph(llvm::StringRef file, llvm::StringRef donor,
                        Random &random);

} // namespace lanewise::fuzz

#endif // LANEWISE_TEST_FUZZ_MUTATE_H
