//===- RatioSearch.cpp - Formulas that divide one byte by another ---------===//

#include "lanewise/Codegen/Arithmetic/ByteSearch.h"

#include <algorithm>
#include <cmath>

using namespace lanewise;

/// `Attempt::correct` cannot mend more misses than this.
static constexpr int64_t maxMisses = 16;

std::optional<RatioForm> lanewise::findRatioForm(const Column &tops,
                                                 const Column &bottoms,
                                                 const Column &results) {
  size_t zero = std::ranges::find(tops, 0) - tops.begin();
  if (tops.size() != results.size() || bottoms.size() != results.size() ||
      zero == tops.size())
    return std::nullopt;
  int64_t offset = results[zero];
  auto [least, greatest] = std::ranges::minmax(results);

  // Each result that is not clamped allows an interval of factors.
  std::vector<double> begins, ends;
  for (size_t i = 0; i < results.size(); ++i) {
    if (tops[i] == 0 && results[i] != offset)
      return std::nullopt;
    if (!tops[i] || !bottoms[i] || results[i] == least ||
        results[i] == greatest)
      continue;
    double inverse = double(bottoms[i]) / double(tops[i]);
    double middle = double(results[i] - offset) * inverse;
    begins.push_back(middle - std::fabs(inverse) / 2);
    ends.push_back(middle + std::fabs(inverse) / 2);
  }
  if (std::ssize(begins) <= 2 * maxMisses)
    return std::nullopt;

  // Drops the latest beginnings and the earliest ends until the rest overlap.
  std::partial_sort(begins.begin(), begins.begin() + maxMisses, begins.end(),
                    std::greater());
  std::partial_sort(ends.begin(), ends.begin() + maxMisses, ends.end());
  for (int64_t misses = 0; misses < maxMisses; ++misses)
    for (int64_t late = 0; late <= misses; ++late)
      if (begins[late] <= ends[misses - late] * (1 + 0x1p-40))
        return RatioForm{(begins[late] + ends[misses - late]) / 2, offset};
  return std::nullopt;
}
