//===- Parts.h - Shares a graph with another runtime ------------*- C++ -*-===//

#ifndef LANEWISE_SUPPORT_PARTS_H
#define LANEWISE_SUPPORT_PARTS_H

#include <algorithm>
#include <vector>

namespace lanewise {

/// Groups the nodes that are `taken` into parts, in the order that they run. No
/// path leaves a part and comes back to it. `readers` holds, for each node, the
/// later nodes that wait for it.
///
/// A node runs as late as it can. So what dequantizes weights or reads a shape
/// stays with the node that needs the result as a constant.
inline std::vector<std::vector<unsigned>>
groupIntoParts(const std::vector<std::vector<unsigned>> &readers,
               const std::vector<bool> &taken) {
  // The most nodes of the other runtime on any path from a node.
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
