#pragma once

#include <vector>

#include "dense/grid.hpp"

namespace anyrig {

// A small piece of surface.
struct Surfel {
  Vec3f position = Vec3f::Zero();
  Vec3f normal = Vec3f::Zero();  // towards the camera
  Vec3f rgb = Vec3f::Zero();
  float weight = 0;  // one over the variance of its range; 0 if there is none
};

// A depth image as a surfel for each cell, in the world.
struct Sheet {
  Grid grid;
  Eigen::Affine3f cam_from_world;
  std::vector<Surfel> surfels;
};

struct PlacedDepth {
  const DepthImage* image = nullptr;
  Similarity world_from_keyframe;
};
using PlacedSubmap = std::vector<PlacedDepth>;

// Cells that have no neighbours on their surface to give them a normal are left out.
std::vector<Sheet> sheets_of(const PlacedSubmap& submap);

}  // namespace anyrig
