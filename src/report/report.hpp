#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "geometry/rig.hpp"
#include "geometry/trajectory.hpp"
#include "io/ply.hpp"
#include "pipeline/calibration_log.hpp"

namespace anyrig {

// What report.html draws. It only refers to the data, which must outlive it.
struct Report {
  struct Robot {
    std::string name;
    Rig rig;
    std::span<const TimeNs> frame_times_ns;  // of all its frames, with a pose or without, in order
    std::span<const CalibrationLog::History> mounts;
  };

  struct Path {
    int robot = 0;
    std::span<const TimedPose> poses;  // at least one
  };

  // What shares one frame of reference. Two worlds are never drawn together.
  struct World {
    std::vector<Path> paths;  // at least one
    std::span<const std::array<Vec3, 2>> loops;
    std::span<const ColouredPoint> cloud;
  };

  std::string title;
  std::vector<Robot> robots;
  std::vector<World> worlds;  // the largest first
};

// One page that needs no other file, thinned to under 10 MB. Its words come from `summary`, the content of
// summary.json.
void write_report(const std::filesystem::path& path, const Report& report, nlohmann::ordered_json summary);

}  // namespace anyrig
