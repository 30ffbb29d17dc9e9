#include "atlas/adoption.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

// A merge refines a run again, and its stored frames need both changes.
Solution::Run chained(const Solution::Run& earlier, Solution::Run later) {
  if (!later.scale_sigma) later.scale_sigma = earlier.scale_sigma;
  if (later.cameras.empty()) later.cameras.resize(earlier.cameras.size());
  for (std::size_t i = 0; i < earlier.cameras.size(); ++i) {
    later.cameras[i].old_from_new_mount =
        earlier.cameras[i].old_from_new_mount * later.cameras[i].old_from_new_mount;
    later.cameras[i].clock_offset_s += earlier.cameras[i].clock_offset_s;
  }
  return later;
}

void adopt_calibrations(std::span<const Solution::Run> solved, Map& map) {
  const auto runs = std::span(map.runs).subspan(map.first_open_run);
  const auto fits = [](const Solution::Run& a, const Run& b) { return a.rig.size() == b.rig.size(); };
  if (!std::ranges::equal(solved, runs, fits))
    throw Error("a solution is for other cameras than its map has; the map is damaged");
  for (std::size_t i = 0; i < runs.size(); ++i) {
    runs[i].rig = solved[i].rig;
    runs[i].solved = chained(runs[i].solved, solved[i]);
  }
  for (Node& node : map.nodes) {
    if (node.run >= map.first_open_run) recalibrate(node.keyframe, solved[node.run - map.first_open_run]);
  }
}

// Beside other maps, a keyframe may become a node that was none when the solution was made. It keeps its
// place against the node that its odometry came from.
void adopt_poses(std::span<const Solution::Pose> poses, Map& map) {
  const std::vector<PoseGraph::Node> before = map.graph.nodes;
  std::vector<bool> is_posed(map.nodes.size());
  for (const auto& [keyframe, world_from_rig] : poses) {
    const std::optional<int> node = map.node_of(keyframe);
    if (!node) continue;
    map.graph.nodes[*node].world_from_node = world_from_rig;
    is_posed[*node] = true;
  }
  for (const PoseGraph::Edge& edge : map.graph.edges) {
    if (is_posed[edge.second] || !is_posed[edge.first] || edge.withdrawn) continue;
    map.graph.nodes[edge.second].world_from_node = map.world_from(edge.first) *
                                                   before[edge.first].world_from_node.inverse() *
                                                   before[edge.second].world_from_node;
    is_posed[edge.second] = true;
  }
}

// The graph takes the refined map for its measurements, so that a merge starts from that and not from the
// odometry.
void measure_again(Map& map) {
  for (PoseGraph::Edge& edge : map.graph.edges) {
    if (!edge.withdrawn && map.is_open(edge.second))
      edge.first_from_second = map.world_from(edge.first).inverse() * map.world_from(edge.second);
  }
  for (int node = 0; node < std::ssize(map.nodes); ++node) {
    auto& prior = map.graph.nodes[node].log_scale_prior;
    if (prior && map.is_open(node)) prior->mean = std::log(map.world_from(node).scale);
  }
}

}  // namespace

void adopt(const Solution& solution, Map& map) {
  adopt_calibrations(solution.runs, map);
  adopt_poses(solution.poses, map);
  for (const auto& [id, in_world] : solution.points) {
    const auto index = map.landmark_indices.find(id);
    if (index == map.landmark_indices.end()) continue;
    MapLandmark& landmark = map.landmarks[index->second];
    landmark.in_host = map.world_from(landmark.host).inverse() * in_world;
  }
  if (solution.runs.back().refined) measure_again(map);
}

void recalibrate(Frame& frame, const Solution::Run& solved) {
  for (View& view : frame.views) {
    if (view.camera >= std::ssize(solved.cameras)) continue;
    const Solution::CameraChange& change = solved.cameras[view.camera];
    view.rig_from_cam = view.rig_from_cam * change.old_from_new_mount;
    view.time_ns += std::llround(change.clock_offset_s * 1e9);
  }
}

}  // namespace anyrig
