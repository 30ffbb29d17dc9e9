#pragma once

#include <optional>
#include <span>
#include <vector>

#include "atlas/map.hpp"

namespace anyrig {

// Where a keyframe is by the landmarks that its odometry borrowed from the map.
struct Revisit {
  Seat seat;  // of the keyframe
  Mat7 information;
  std::vector<LandmarkId> agreeing;  // sorted
  double borrowed_share = 0;         // of its observations
  int typical_sightings = 0;         // that the map has of those landmarks already
};

std::optional<Revisit> find_revisit(const Map& map, const Keyframe& keyframe, const Submap& submap);

// Up to `count` of the nodes that saw what `frame` should see, and from a like angle and distance; the best
// first.
std::vector<int> nodes_in_view(const Map& map, std::span<const int> nodes, const Frame& frame, const Rig& rig,
                               const Similarity& world_from_odom, std::size_t count);

// The best known come first, so that a place keeps being tracked by the same ones.
std::vector<Landmark> landmarks_of(const Map& map, std::span<const int> nodes,
                                   const Similarity& odom_from_world);

}  // namespace anyrig
