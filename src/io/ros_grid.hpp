#pragma once

#include <filesystem>

#include <opencv2/core/mat.hpp>

#include "geometry/types.hpp"

namespace anyrig {

// Writes grid.pgm and grid.yaml, for ROS's map server. In `cells`, 0 is occupied, 205 unknown and 254 free; x
// grows with the column and y with the row, from `origin_m` at the first cell's outer corner.
void write_ros_grid(const std::filesystem::path& folder, const cv::Mat& cells, const Vec2& origin_m,
                    double cell_m);

}  // namespace anyrig
