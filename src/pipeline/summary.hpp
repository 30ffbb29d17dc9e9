#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/calibration_log.hpp"
#include "pipeline/results.hpp"

namespace anyrig {

// What a run knows that its map does not.
struct RunFacts {
  std::string layout;
  int frames = 0;  // camera 0's images that were read
  int threads = 0;
  bool odometry_only = false;
  bool has_earlier_map = false;
  bool interrupted = false;
  double wall_s = 0;
  CalibrationLog mounts;
  std::vector<std::string> warnings;
};

std::string_view name_of(ScaleSource source);

// The facts' own warnings, and what a user must know about the results.
std::vector<std::string> warnings_of(const Results& results, const RunFacts& facts);

void write_summary(const std::filesystem::path& path, const Results& results, const RunFacts& facts);

}  // namespace anyrig
