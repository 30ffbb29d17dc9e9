#pragma once

#include <filesystem>

#include "geometry/trajectory.hpp"

namespace anyrig {

// Rows of a 3x4 matrix. The format has no times, so they go to a second file, in seconds.
void write_kitti(const std::filesystem::path& path, const std::filesystem::path& times_path,
                 const Trajectory& trajectory);

// The first eight columns of EuRoC's ground truth: `time_ns,x,y,z,qw,qx,qy,qz`.
void write_euroc(const std::filesystem::path& path, const Trajectory& trajectory);

}  // namespace anyrig
