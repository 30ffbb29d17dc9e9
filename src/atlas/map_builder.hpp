#pragma once

#include <deque>
#include <vector>

#include "atlas/map.hpp"

namespace anyrig {

// Grows a map from submaps and loops, and keeps its pose graph solved.
class MapBuilder {
 public:
  explicit MapBuilder(Map& map) : map_(map) {}

  // Runs may take turns. Throws Error for a submap that cannot be the next of its run.
  void add(const Submap& submap, int run);

  // A loop may come before its new keyframe does.
  void add(const Loop& loop);

  void solve();

  // Each loop that reached the graph, with the index of its edge.
  const std::vector<std::pair<Loop, int>>& loops() const { return loops_; }

 private:
  struct Predecessor {
    KeyframeId id;
    SE3 odom_from_rig;
    std::vector<LandmarkId> landmarks;
  };

  // Where a run's current piece ends.
  struct Tail {
    int piece = 0;
    std::deque<Predecessor> predecessors;  // the newest first
    std::optional<int> node;
  };

  void solve_if_due();
  int add_node(const Keyframe& keyframe, const Submap& submap, int run);
  void add_landmarks(int node, const Submap& submap);
  void add_sequential_edges(int node, const Submap& submap);
  void close_waiting_loops();
  int add_loop_edge(PoseGraph::Edge edge);

  Map& map_;
  std::vector<Tail> tails_;  // of each run
  std::vector<Loop> waiting_;
  std::vector<std::pair<Loop, int>> loops_;
  std::size_t unsolved_ = 0;  // loop edges and scale measurements since the last solve
};

}  // namespace anyrig
