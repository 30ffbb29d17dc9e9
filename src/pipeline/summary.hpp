#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "fleet/uplink_status.hpp"
#include "pipeline/calibration_log.hpp"
#include "pipeline/network_options.hpp"
#include "pipeline/results.hpp"
#include "pipeline/self_calibration.hpp"

namespace anyrig {

// What a run knows that its map does not.
struct RunFacts {
  std::string layout;
  int frames = 0;  // camera 0's images that were read
  std::vector<TimeNs> frame_times_ns;
  std::vector<float>
      latencies_ms;  // of each frame: reading, decoding and tracking it, and any wait for the map
  int threads = 0;
  NetworkOptions networks;
  bool odometry_only = false;
  bool has_earlier_map = false;
  bool interrupted = false;
  double wall_s = 0;
  double calibration_s = 0;
  std::optional<SelfCalibration> found;  // if the recording came without a calibration
  CalibrationLog mounts;
  std::optional<fleet::UplinkStatus> fleet;
  std::vector<std::string> warnings;
};

// As in summary.json.
std::string_view name_of(RejectionReason reason);
std::string_view name_of(ScaleSource source);
void write_json(const std::filesystem::path& path, const nlohmann::ordered_json& json);

// Where the scale came from.
std::string_view describe_scale(const Results& results, const RunFacts& facts);

// The facts' own warnings, and what a user must know about the results.
std::vector<std::string> warnings_of(const Results& results, const RunFacts& facts);

nlohmann::ordered_json summary_of(const Results& results, const RunFacts& facts);
void write_summary(const std::filesystem::path& path, const Results& results, const RunFacts& facts);

// The same for a calibration that no run followed.
std::vector<std::string> warnings_of(const SelfCalibration& found);
void write_summary(const std::filesystem::path& path, const SelfCalibration& found, double wall_s);

}  // namespace anyrig
