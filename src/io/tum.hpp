#pragma once

#include <filesystem>

#include "geometry/trajectory.hpp"

namespace anyrig {

// KITTI's pose files have no times, so row n is given n times this period.
constexpr TimeNs kKittiPeriodNs = 100'000'000;

struct TrajectoryFile {
  Trajectory trajectory;
  bool has_times = true;  // false for KITTI's format
};

// Reads rows of `time_s x y z qx qy qz qw` (TUM), or of a 3x4 matrix (KITTI). Also reads the true poses of
// KITTI-360 and NCLT, from their file or the folder that `run` takes, as those of camera 0. Throws Error.
TrajectoryFile read_trajectory_file(const std::filesystem::path& path);
Trajectory read_trajectory(const std::filesystem::path& path);

void write_tum(const std::filesystem::path& path, const Trajectory& trajectory);

}  // namespace anyrig
