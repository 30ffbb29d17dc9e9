#pragma once

#include <optional>
#include <string>
#include <vector>

namespace anyrig {

struct ExportOptions {
  std::vector<std::string> formats;  // beyond the run's own files: tum, kitti, euroc, colmap, grid
  std::vector<int> cameras;          // or none, for all
  std::optional<std::string> robot;  // of a merged map; else the first of its largest group
  bool level = false;
  std::vector<double> up;  // x, y and z in the run's world; or none
  std::optional<double> camera_height_m;
  std::optional<double> cell_m;
  std::vector<double> obstacle_heights_m{0.15, 2};
  bool overwrite = false;
};

}  // namespace anyrig
