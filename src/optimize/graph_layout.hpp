#pragma once

#include <utility>
#include <vector>

#include "optimize/pose_graph.hpp"

namespace anyrig {

// Which of a pose graph's numbers are unknown, and where its edges fall in a BlockSystem of one block per
// node.
struct GraphLayout {
  struct Freedom {
    bool pose;
    bool scale;
  };

  static constexpr int kNoBlock = -1;

  // Throws if an edge does not join two different nodes.
  explicit GraphLayout(const PoseGraph& graph);

  int node_count() const { return static_cast<int>(freedoms.size()); }
  std::size_t block_count() const { return freedoms.size() + links.size(); }

  std::vector<Freedom> freedoms;  // per node
  std::vector<std::pair<int, int>> links;
  std::vector<int> block_of_edge;  // kNoBlock if the edge is withdrawn or has a fixed end
};

}  // namespace anyrig
