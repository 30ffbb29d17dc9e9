#pragma once

#include <vector>

#include "calibration/rig_tracker.hpp"
#include "sim/simulation.hpp"
#include "vision/pyramid.hpp"

namespace anyrig {

constexpr TimeNs kPeriodNs = 100'000'000;

// One image for each camera.
using Shot = std::vector<cv::Mat>;

inline std::vector<Shot> render(sim::Simulation& simulation, int count) {
  std::vector<Shot> shots(count);
  for (Shot& shot : shots) {
    while (shot.size() < simulation.rig().size()) shot.push_back(simulation.next().value().pixels());
  }
  return shots;
}

inline std::vector<Shot> render(const sim::SimulationOptions& options, int count) {
  sim::Simulation simulation(options);
  return render(simulation, count);
}

// Each camera fires `lag_ns` after the one before.
inline const std::vector<MountEstimate>& update(RigTracker& tracker, int frame, const Shot& shot,
                                                TimeNs lag_ns = 0) {
  std::vector<Pyramid> pyramids(shot.size());
  std::vector<RigTracker::View> views;
  for (int camera = 0; camera < std::ssize(shot); ++camera) {
    pyramids[camera].build(shot[camera]);
    views.push_back({camera, frame * kPeriodNs + camera * lag_ns, &pyramids[camera]});
  }
  tracker.update(views);
  return tracker.estimates();
}

// The calibration of a rig whose camera has since turned by a rotation vector.
inline Rig before_turn(Rig rig, int camera, const Vec3& turn_deg) {
  rig[camera].rig_from_cam.so3() *= SO3::exp(turn_deg * kDegree);
  return rig;
}

inline Vec3 error_deg(const Vec3& found_rad, const Vec3& truth_deg) {
  return (found_rad / kDegree - truth_deg).cwiseAbs();
}

inline bool is_within(const Vec3& error, const Vec3& limit) { return (error.array() <= limit.array()).all(); }

}  // namespace anyrig
