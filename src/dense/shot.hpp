#pragma once

#include <span>
#include <vector>

#include "dense/depth_map.hpp"
#include "dense/picture.hpp"

namespace anyrig {

// One image of a keyframe, in its final place. Lengths are in the world's unit.
struct Shot {
  // A landmark that it sees.
  struct Guide {
    Vec3f bearing;
    float inverse_range = 0;
  };

  KeyframeId keyframe = 0;
  int camera = 0;
  int group = 0;  // shots of one group share a world
  SE3 world_from_cam;
  Similarity keyframe_from_world;
  std::vector<Guide> guides;
  Picture fine;
  Picture coarse;      // its grid is that of the depth
  cv::Mat3b bgr;       // on the coarse grid
  DepthMap measured;   // by a depth camera; without cells if there is none
  DepthMap predicted;  // by a network; likewise

  SE3 from(const Shot& other) const { return world_from_cam.inverse() * other.world_from_cam; }

  // The share of another shot's guides that are in this one's view.
  double share_seen_of(const Shot& other) const;
};

using Shots = std::span<const Shot* const>;

}  // namespace anyrig
