#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "geometry/similarity.hpp"

namespace anyrig {

class Atlas;

// One group of a finished map as plain geometry: well-measured points, and the images that agree with them.
struct SparseModel {
  static constexpr double kMaxErrorPx = 4;

  struct Point {
    Vec3 position;
    double distance_sigma = 0;
    std::array<std::uint8_t, 3> rgb{};
  };
  struct Sighting {
    int point = 0;
    Vec2f pixel;
  };
  struct Shot {
    int camera = 0;
    TimeNs time_ns = 0;  // on its camera's own clock
    SE3 world_from_cam;
    std::vector<Sighting> sightings;
  };
  // A keyframe.
  struct Station {
    int node = 0;
    SE3 world_from_rig;
    int run = 0;
    std::vector<Shot> shots;
  };

  std::vector<Point> points;
  std::vector<Station> stations;  // in order of node

  void transform(const Similarity& target_from_world);
};

SparseModel sparse_model_of(const Atlas& atlas, int group);

}  // namespace anyrig
