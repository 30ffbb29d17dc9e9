#pragma once

#include <deque>
#include <vector>

#include "atlas/map.hpp"

namespace anyrig {

// Switches for measuring what each part of the pose graph is worth.
struct GraphOptions {
  int neighbours = 3;           // earlier keyframes that each one is tied to
  bool robust_loops = true;     // a Huber kernel on loop edges, and withdrawal of those that are contradicted
  bool rigid_if_metric = true;  // SE(3) nodes where the scale is measured, rather than Sim(3)
};

// Grows a map from submaps and loops, and keeps its pose graph solved.
class MapBuilder {
 public:
  MapBuilder(Map& map, const GraphOptions& options) : map_(map), options_(options) {}

  void add(const Submap& submap);

  // A loop may come before its new keyframe does.
  void add(const Loop& loop);

  void solve();

  // Each loop that reached the graph, with the index of its edge.
  const std::vector<std::pair<Loop, int>>& loops() const { return loops_; }

 private:
  struct Predecessor {
    KeyframeId id;
    int piece;
    SE3 odom_from_rig;
    std::vector<LandmarkId> landmarks;
  };

  int add_node(const Keyframe& keyframe, const Submap& submap);
  void add_landmarks(int node, const Submap& submap);
  void add_sequential_edges(int node, const Submap& submap);
  void close_waiting_loops();
  int add_loop_edge(PoseGraph::Edge edge);

  Map& map_;
  GraphOptions options_;
  std::deque<Predecessor> predecessors_;  // the newest first
  std::vector<Loop> waiting_;
  std::vector<std::pair<Loop, int>> loops_;
  std::size_t unsolved_ = 0;  // loop edges and scale measurements since the last solve
};

}  // namespace anyrig
