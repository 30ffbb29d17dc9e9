#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "atlas/ground_patch.hpp"

namespace anyrig {

// What one camera saw from one place, in metres, in a world whose z is up.
struct Scan {
  struct Return {
    Vec3f offset;       // from the origin
    float sigma_m = 0;  // along the ray
  };
  Vec3 origin;
  GroundPatch ground;  // beneath the origin
  std::vector<Return> returns;
};

struct OccupancyOptions {
  std::optional<double> cell_m;  // by default, it suits the distances in the scans
  // Only what lies between these heights above the ground is in the way.
  double low_m = 0;
  double high_m = 0;
};

// The world from above.
struct OccupancyGrid {
  // As in ROS's images.
  static constexpr std::uint8_t kOccupied = 0, kUnknown = 205, kFree = 254;

  cv::Mat1b cells;  // x grows with the column, and y with the row
  Vec2 origin_m;    // the first cell's outer corner
  double cell_m = 0;
};

// A cell is occupied if rays ended in it, and otherwise free if rays crossed it. Throws Error if the scans
// are empty, or the grid would be too large.
OccupancyGrid occupancy_of(const std::vector<Scan>& scans, const OccupancyOptions& options);

}  // namespace anyrig
