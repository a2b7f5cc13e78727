//===- Parts.h - Shares a graph with another runtime ------------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_PARTS_H
#define LANEWISE_SUPPORT_PARTS_H

#include <algorithm>
#include <vector>

namespace lanewise {

/// Groups the nodes that Lanewise has `taken` into parts, in the order that
/// they run. No path leaves a part and comes back to it. `readers` holds, for
/// each node, the later nodes that wait for it.
///
/// A node goes into the latest part that it can. So a node that dequantizes
/// weights or reads a shape stays with the one that needs its result as a
/// constant.
inline std::vector<std::vector<unsigned>>
groupIntoParts(const std::vector<std::vector<unsigned>> &readers,
               const std::vector<bool> &taken) {
  // For each node, the largest number of nodes that are not taken on any path
  // that starts there. Nodes of equal depth form a part.
  std::vector<unsigned> depths(readers.size());
  for (size_t node = readers.size(); node-- > 0;)
    for (unsigned reader : readers[node])
      depths[node] = std::max(depths[node], depths[reader] + !taken[reader]);
  std::vector<std::vector<unsigned>> parts(readers.size());
  for (unsigned node = 0; node < readers.size(); ++node)
    if (taken[node])
      parts[parts.size() - 1 - depths[node]].push_back(node);
  std::erase(parts, std::vector<unsigned>());
  return parts;
}

} // namespace lanewise

#endif // LANEWISE_SUPPORT_PARTS_H
