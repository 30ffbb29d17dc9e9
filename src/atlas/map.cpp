#include "atlas/map.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace anyrig {

std::optional<int> Map::node_of(KeyframeId keyframe) const {
  const auto seat = seats.find(keyframe);
  if (seat == seats.end() || nodes[seat->second.node].keyframe.id != keyframe) return std::nullopt;
  return seat->second.node;
}

const MapLandmark* Map::find(LandmarkId id) const {
  const auto found = landmark_indices.find(id);
  return found == landmark_indices.end() ? nullptr : &landmarks[found->second];
}

PointEstimate Map::in_world(const MapLandmark& landmark) const {
  return world_from(landmark.host) * landmark.in_host;
}

Landmark Map::landmark_in(const Similarity& target_from_world, const MapLandmark& landmark) const {
  const auto& [point, sigma] = landmark.in_host;
  return target_from_world * world_from(landmark.host) *
         Landmark{landmark.id, point, sigma, appearances[landmark_indices.at(landmark.id)], landmark.rgb};
}

int Map::add_edge(const PoseGraph::Edge& edge) {
  const int index = static_cast<int>(graph.edges.size());
  graph.edges.push_back(edge);
  nodes[edge.first].edges.push_back(index);
  nodes[edge.second].edges.push_back(index);
  return index;
}

std::vector<std::pair<int, int>> Map::loops(bool withdrawn) const {
  constexpr int kMaxGap = 15;
  const auto distance = [&](int a, int b) {
    return (world_from(a).rigid.translation() - world_from(b).rigid.translation()).norm();
  };
  std::vector<double> travelled{0};
  for (int node = 1; node < std::ssize(nodes); ++node)
    travelled.push_back(travelled.back() + distance(node - 1, node));
  // A distant landmark can be followed for a long way down a straight road.
  const auto comes_back = [&](int a, int b) {
    return nodes[a].piece != nodes[b].piece || distance(a, b) < 0.5 * (travelled[b] - travelled[a]);
  };
  std::vector<std::pair<int, int>> links;
  for (const PoseGraph::Edge& edge : graph.edges) {
    if (edge.is_loop && edge.withdrawn == withdrawn && is_open(edge.second) &&
        is_far_back(edge.first, edge.second) && comes_back(edge.first, edge.second))
      links.emplace_back(edge.first, edge.second);
  }
  std::ranges::stable_sort(links, {}, &std::pair<int, int>::second);
  std::vector<std::pair<int, int>> firsts;
  for (std::size_t i = 0; i < links.size(); ++i) {
    if (i == 0 || links[i].second - links[i - 1].second > kMaxGap) firsts.push_back(links[i]);
  }
  return firsts;
}

void Map::doubt_unit(int node) {
  if (!runs[nodes[node].run].unit_is_spacing) return;
  nodes[node].keyframe.scale_sigma = std::numeric_limits<double>::infinity();
  nodes[node].scale_source = ScaleSource::kUnobservable;
  graph.nodes[node].scale_fixed = false;
  graph.nodes[node].log_scale_prior.reset();
}

void Map::regroup() {
  std::vector<int> firsts(nodes.size());
  std::iota(firsts.begin(), firsts.end(), 0);
  const auto first_of = [&](int node) {
    while (firsts[node] != node) node = firsts[node] = firsts[firsts[node]];
    return node;
  };
  for (const PoseGraph::Edge& edge : graph.edges) {
    if (edge.withdrawn) continue;
    const int a = first_of(edge.first);
    const int b = first_of(edge.second);
    firsts[std::max(a, b)] = std::min(a, b);
  }
  for (int node = 0; node < std::ssize(nodes); ++node) nodes[node].group = first_of(node);
}

void Map::join_groups(const PoseGraph::Edge& edge) {
  const int older = std::min(group_of(edge.first), group_of(edge.second));
  const int younger = std::max(group_of(edge.first), group_of(edge.second));
  if (older == younger) return;
  const auto is_metric = [&](int group) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (nodes[i].group == group && graph.nodes[i].scale_fixed) return true;
    }
    return false;
  };
  const auto move = [&](int group, const Similarity& change) {
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (nodes[i].group == group) graph.nodes[i].world_from_node = change * world_from(static_cast<int>(i));
    }
  };
  const auto older_from_younger = [&] {
    const Similarity first_from_second =
        world_from(edge.first) * edge.first_from_second * world_from(edge.second).inverse();
    return group_of(edge.first) == older ? first_from_second : first_from_second.inverse();
  };
  if (is_metric(younger) && !is_metric(older)) move(older, {SE3(), 1 / older_from_younger().scale});
  Similarity change = older_from_younger();
  if (is_metric(younger)) change.scale = 1;
  move(younger, change);
  for (Node& node : nodes) node.group = node.group == younger ? older : node.group;
}

std::vector<int> Map::neighbourhood(int start, std::size_t count) const {
  std::vector<int> found{start};
  std::unordered_set<int> seen{start};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const int index : nodes[found[next]].edges) {
      const PoseGraph::Edge& edge = graph.edges[index];
      const int other = edge.first == found[next] ? edge.second : edge.first;
      if (found.size() == count) return found;
      if (!edge.withdrawn && seen.insert(other).second) found.push_back(other);
    }
  }
  return found;
}

Submap Map::excerpt(int centre, int radius) const {
  const Node& middle = nodes[centre];
  const Similarity centre_from_world = world_from(centre).inverse();
  Submap submap{runs[middle.run].rig, middle.piece, middle.scale_source};
  const auto take = [&](std::optional<int> index) {
    if (!index) return;
    Keyframe& keyframe = submap.keyframes.emplace_back(nodes[*index].keyframe);
    keyframe.move_to(centre_from_world * world_from(*index));
    if (keyframe.scale_sigma == 0) keyframe.units_per_m = 1;
  };
  take(centre);
  for (std::optional<int> after = centre, before = centre; radius-- > 0;) {
    take(after = after ? nodes[*after].next : std::nullopt);
    take(before = before ? nodes[*before].previous : std::nullopt);
  }
  for (const LandmarkId id : observed_landmarks(submap.keyframes)) {
    submap.landmarks.push_back(landmark_in(centre_from_world, *find(id)));
  }
  return submap;
}

}  // namespace anyrig
