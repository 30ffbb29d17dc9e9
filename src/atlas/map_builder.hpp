#pragma once

#include <deque>
#include <vector>

#include "atlas/map.hpp"

namespace anyrig {

// Grows a map from submaps and loops, and keeps its pose graph solved.
class MapBuilder {
 public:
  explicit MapBuilder(Map& map) : map_(map) {}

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
  std::deque<Predecessor> predecessors_;  // the newest first
  std::vector<Loop> waiting_;
  std::vector<std::pair<Loop, int>> loops_;
  std::size_t unsolved_ = 0;  // loop edges and scale measurements since the last solve
};

}  // namespace anyrig
