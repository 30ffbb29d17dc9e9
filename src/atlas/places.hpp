#pragma once

#include <functional>
#include <vector>

#include "atlas/map.hpp"
#include "atlas/place_index.hpp"

namespace anyrig {

// Finds the nodes that look like a keyframe. Two runs with the same place model are compared by its
// embeddings, and any others by the built-in descriptor, which all have.
class Places {
 public:
  struct Match {
    int node = 0;
    float score = 0;
  };
  static constexpr float kWorthChecking = PlaceIndex::kWorthChecking;
  // Tying two worlds together is worth a longer shot.
  static constexpr float kWorthJoining = 0.6F * kWorthChecking;

  explicit Places(const Map& map) : map_(map) {}

  // In order of node.
  void add(int node);

  // For a keyframe of `run`: the best few for each of its views, among the nodes below `node_limit` that
  // `is_wanted` accepts; the best first.
  std::vector<Match> like(const Keyframe& keyframe, int run, int node_limit,
                          const std::function<bool(int node)>& is_wanted = {}) const;

 private:
  struct Entry {
    int node = 0;
    const View* view = nullptr;
  };

  const Map& map_;
  PlaceIndex index_;
  std::vector<Entry> entries_;  // as numbered in the index
};

}  // namespace anyrig
