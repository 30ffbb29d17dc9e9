#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "calibration/mount_estimate.hpp"

namespace anyrig {

// A rig tracker's estimates over a recording, and what a user must know about them.
class CalibrationLog {
 public:
  struct Sample {
    TimeNs time_ns = 0;
    MountState state = MountState::kUnobservable;
    Vec3 rotation, sigma;  // as in MountEstimate
  };

  struct History {
    std::vector<Sample> samples;
    MountEstimate latest;
    int frames = 0;
    int observed = 0;
    int suspect = 0;  // observed frames that blamed the intrinsics
    std::vector<TimeNs> moved_ns;
    // Means over the observed frames.
    double offset_before_px = 0;
    double offset_after_px = 0;

    bool is_checked() const { return 2 * observed > frames; }
    bool has_turned() const { return latest.correction_to_apply.norm() > 0.1 * kDegree; }
    bool intrinsics_suspect() const { return 2 * suspect > observed; }
  };

  // Takes one estimate for each camera, from camera 0 on.
  void add(TimeNs time_ns, std::span<const MountEstimate> estimates);

  // From camera 1 on; empty until something is added.
  const std::vector<History>& histories() const { return histories_; }

  void write_csv(const std::filesystem::path& path) const;
  // An array with an object for each camera from 1 on.
  nlohmann::ordered_json summary() const;
  std::vector<std::string> warnings(std::size_t camera) const;

 private:
  std::string rows_;
  std::vector<History> histories_;
};

}  // namespace anyrig
