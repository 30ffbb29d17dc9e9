#pragma once

#include <deque>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "map/records.hpp"

namespace anyrig {

struct Run : RunStart {  // with its latest calibration
  Solution::Run solved;  // all that refinement has done to it
  bool is_dense = false;
};

struct Node {
  Keyframe keyframe;
  int run = 0;
  int piece = 0;
  int group = 0;  // the first node that it is connected to; the nodes of a group share a world
  ScaleSource scale_source = ScaleSource::kUnobservable;
  double typical_inverse_distance = 1;
  std::vector<int> edges;
  std::vector<LandmarkId> borrowed;  // sorted; its observations of these stand or fall with `revisit_edge`
  std::optional<int> revisit_edge;
  // Its place in its piece. The nodes of robots that map at the same time come in turns.
  int rank = 0;
  std::optional<int> previous, next;
};

// A landmark in the frame of the first node that saw it, so that it follows every correction.
struct MapLandmark {
  LandmarkId id = 0;
  int host = 0;
  PointEstimate in_host;
  int sightings = 0;
  std::array<std::uint8_t, 3> rgb{};
};

// A frame of reference, relative to a node.
struct Seat {
  int node = 0;
  Similarity node_from_frame;
};

// The keyframes and landmarks of all pieces. Node i's pose is graph.nodes[i].
struct Map {
  std::vector<Run> runs;
  // The runs from this one on are being solved: the newest, or those of a merge. Earlier ones hold still.
  int first_open_run = 0;
  bool is_merged = false;  // the open runs are those of a merge
  std::deque<Node> nodes;
  PoseGraph graph;
  std::unordered_map<KeyframeId, Seat> seats;  // of every keyframe, whether or not it became a node
  std::deque<MapLandmark> landmarks;
  std::deque<Appearance> appearances;  // of each landmark, in its host's frame
  std::unordered_map<LandmarkId, int> landmark_indices;
  std::vector<SubmapDepth> depths;
  std::set<int> learned_edges;  // networks' steps and loops, which say more than the landmarks do

  const Similarity& world_from(int node) const { return graph.nodes[node].world_from_node; }
  Similarity world_from(const Seat& seat) const { return world_from(seat.node) * seat.node_from_frame; }

  int newest_run() const { return static_cast<int>(runs.size()) - 1; }
  bool is_open(int node) const { return nodes[node].run >= first_open_run; }

  // The typical distance to what a node sees, in the world's unit.
  double scene_size(int node) const { return world_from(node).scale / nodes[node].typical_inverse_distance; }

  // Empty for a keyframe that is unknown, or only has a seat beside another's node.
  std::optional<int> node_of(KeyframeId keyframe) const;

  const MapLandmark* find(LandmarkId id) const;
  PointEstimate in_world(const MapLandmark& landmark) const;
  Landmark landmark_in(const Similarity& target_from_world, const MapLandmark& landmark) const;

  int add_edge(const PoseGraph::Edge& edge);

  // Whether an edge between the two is a loop, rather than a second look at what was just left behind.
  bool is_far_back(int old, int recent) const {
    return nodes[recent].rank - nodes[old].rank > 30 || nodes[old].piece != nodes[recent].piece;
  }

  // The nodes (old, new) at which the path begins each stretch along an earlier one.
  std::vector<std::pair<int, int>> loops(bool withdrawn) const;

  int group_of(int node) const { return nodes[node].group; }

  // Frees the scale of a node whose run calls its cameras' spacing a metre, so that it can take another
  // robot's.
  void doubt_unit(int node);

  // To be called when edges between pieces have come or gone.
  void regroup();

  // If the edge's ends are in different groups, moves the younger group as a whole to satisfy it. Should only
  // one of them be in metres, the other is resized.
  void join_groups(const PoseGraph::Edge& edge);

  static constexpr std::size_t kNeighbourhood = 120;  // nodes: as far as a view reaches

  // Up to `count` nodes, in order of the number of edges from `start`.
  std::vector<int> neighbourhood(int start, std::size_t count) const;

  // The nodes of one piece around `centre`, which comes first, and their landmarks, all in its frame.
  Submap excerpt(int centre, int radius) const;
};

inline PointEstimate operator*(const Similarity& target_from_source, const PointEstimate& estimate) {
  return {target_from_source * estimate.point, estimate.inverse_distance_sigma / target_from_source.scale};
}

}  // namespace anyrig
