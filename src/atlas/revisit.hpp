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
  double borrowed_share = 0;  // of its observations
  int typical_sightings = 0;  // that the map has of those landmarks already
};

std::optional<Revisit> find_revisit(const Map& map, const Keyframe& keyframe, const Submap& submap);

// The landmarks that `frame` may see, from the best placed of `nodes`, in the odometry's frame. The best
// known come first, so that a place keeps being tracked by the same ones.
std::vector<Landmark> landmarks_in_view(const Map& map, std::span<const int> nodes, const Frame& frame,
                                        const Rig& rig, const Similarity& world_from_odom);

}  // namespace anyrig
