#include "atlas/drift.hpp"

#include <limits>
#include <queue>

namespace anyrig {
namespace {

// The most that the odometry could have drifted between two nodes, in the world's unit, by the best route.
double max_drift(const Map& map, int from, int to) {
  constexpr double kMetricShare = 0.05;
  constexpr double kUnscaledShare = 0.4;
  std::vector<bool> done(map.nodes.size());
  std::priority_queue<std::pair<double, int>, std::vector<std::pair<double, int>>, std::greater<>> queue;
  for (queue.emplace(0, from); !queue.empty();) {
    const auto [drift, node] = queue.top();
    queue.pop();
    if (node == to) return drift;
    if (done[node]) continue;
    done[node] = true;
    const Node& here = map.nodes[node];
    for (const int index : here.edges) {
      const PoseGraph::Edge& edge = map.graph.edges[index];
      const int other = edge.first == node ? edge.second : edge.first;
      if (edge.withdrawn || done[other]) continue;
      const double length =
          (map.world_from(other).rigid.translation() - map.world_from(node).rigid.translation()).norm();
      const double guessed = here.keyframe.provisional ? map.scene_size(node) : 0;
      queue.emplace(
          drift + guessed + length * (here.keyframe.scale_sigma == 0 ? kMetricShare : kUnscaledShare), other);
    }
  }
  return std::numeric_limits<double>::infinity();
}

}  // namespace

bool drift_explains(const Map& map, const Seat& believed, const Seat& claimed) {
  const double gap =
      (map.world_from(believed).rigid.translation() - map.world_from(claimed).rigid.translation()).norm();
  const double unexplained = gap - 0.3 * map.scene_size(claimed.node);
  return unexplained < 0 || unexplained < max_drift(map, believed.node, claimed.node);
}

}  // namespace anyrig
