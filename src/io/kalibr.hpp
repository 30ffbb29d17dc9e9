#pragma once

#include <filesystem>
#include <span>

#include "geometry/rig.hpp"

namespace anyrig {

// Reads a Kalibr camchain whose cameras are placed by T_cn_cnm1, T_cam_imu or T_imu_cam. Throws Error.
Rig read_kalibr(const std::filesystem::path& path);

// Reads EuRoC's variant: one sensor.yaml for each camera, placed by T_BS. Throws Error.
Rig read_sensor_files(std::span<const std::filesystem::path> paths);

// Whether the file is a sensor.yaml rather than a camchain. Throws Error if it is not YAML.
bool is_sensor_file(const std::filesystem::path& path);

void write_kalibr(const std::filesystem::path& path, const Rig& rig);

}  // namespace anyrig
