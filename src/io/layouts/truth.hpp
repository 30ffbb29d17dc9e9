#pragma once

#include <filesystem>
#include <optional>

#include "geometry/trajectory.hpp"
#include "io/text.hpp"

// The true poses of datasets, as those of camera 0 on the clock of its images. All throw Error.
namespace anyrig {

// poses.txt or cam0_to_world.txt.
bool is_kitti_360_truth(const Row& first);
Trajectory read_kitti_360_truth(const std::filesystem::path& path);
std::optional<std::filesystem::path> kitti_360_truth_file(const std::filesystem::path& drive);

// Empty unless the folder is a EuRoC sequence with state_groundtruth_estimate0.
std::optional<Trajectory> euroc_truth(const std::filesystem::path& sequence);

// groundtruth_DATE.csv.
bool is_nclt_truth(const Row& first);
Trajectory read_nclt_truth(const std::filesystem::path& path);
// Interpolated at the times of the session's images. Empty if the folder is no session.
std::optional<Trajectory> nclt_session_truth(const std::filesystem::path& session);

}  // namespace anyrig
