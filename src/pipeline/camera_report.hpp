#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "map/records.hpp"

namespace anyrig {

// A calibration, where it came from, and how well it is known.
struct CameraReport {
  Rig rig;
  CalibrationTrust trust = CalibrationTrust::kGiven;
  std::vector<double> clock_offsets_s;             // add one to its camera's times to get camera 0's
  std::vector<Solution::CameraChange> refinement;  // the last one, for its sigmas; or none

  // What was held since an earlier refinement is as sure as that left it.
  void inherit_sigmas(const CameraReport& earlier);
  // Goes on to what refinement made of this calibration.
  void follow(const Solution::Run& solution);

  // Relative; infinite if it was held, as it is where the motion does not show it.
  double focal_sigma(std::size_t camera) const;
  bool measures_focal(std::size_t camera) const;
  bool refines_mount(std::size_t camera) const;

  // An array with an object for each camera.
  nlohmann::ordered_json summary() const;
  std::vector<std::string> warnings() const;
};

}  // namespace anyrig
