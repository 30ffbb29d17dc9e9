#include "atlas/calibration_freedom.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

bool uses_depth(const Map& map, int run) {
  return std::ranges::any_of(map.nodes, [&](const Node& node) {
    return node.run == run && node.scale_source == ScaleSource::kDepth;
  });
}

// Whether images typically lie so far from their frames' times that a constant velocity misplaces them.
bool is_staggered(const Map& map, int run) {
  constexpr TimeNs kMaxDelayNs = 30'000'000;
  std::vector<TimeNs> delays_ns;
  for (const Node& node : map.nodes) {
    if (node.run == run)
      delays_ns.push_back(std::abs(node.keyframe.views.back().time_ns - node.keyframe.time_ns));
  }
  return !delays_ns.empty() && median(std::move(delays_ns)) > kMaxDelayNs;
}

void free_given(const Map& map, int run, std::vector<Bundle::Camera>& cameras) {
  constexpr double kRadialSigma = 0.05;
  constexpr double kTurnSigmaRad = 0.01;
  bool metric = false;
  std::vector<int> led(cameras.size());  // keyframes on which each camera had a view of its own
  std::vector<bool> moved(cameras.size());
  int keyframes = 0;
  for (const Node& node : map.nodes) {
    if (node.run != run) continue;
    metric |= node.keyframe.scale_sigma == 0;
    ++keyframes;
    for (const View& view : node.keyframe.views) {
      led[view.camera] += view.place ? 1 : 0;
      const SE3 change = view.rig_from_cam.inverse() * map.runs[run].rig[view.camera].rig_from_cam;
      if (change.so3().log().norm() > 1e-6) moved[view.camera] = true;
    }
  }
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    // Distortion that a calibration missed makes the unit drift, unless stereo or depth holds it. There the
    // lenses stay as given, unless a mount has to be found again: their faults would go into its yaw.
    if (!metric || std::ranges::count(moved, true) > 0)
      cameras[i].internal.prior_sigma.segment<2>(3).setConstant(kRadialSigma);
    // Yaw sets a pair's distances, so further cameras are made to agree with the first two.
    if (i > 1) cameras[i].mount.prior_sigma[4] = kTurnSigmaRad;
    // The mounts of cameras that share a view are tracked on the images, but those hardly show the yaw.
    if (i > 0 && (moved[i] || led[i] > keyframes * 9 / 10))
      cameras[i].mount.prior_sigma.tail<3>().setConstant(kTurnSigmaRad);
  }
}

// The centre's prior stays in the middle of the image, or repeated refinement would walk away from it.
Bundle::Camera about_the_middle(const Lens& lens) {
  Intrinsics middle = lens.intrinsics();
  Vec6 change = Vec6::Zero();
  middle.cx = 0.5 * (middle.width - 1);
  middle.cy = 0.5 * (middle.height - 1);
  change[1] = (lens.intrinsics().cx - middle.cx) / middle.fx;
  change[2] = (lens.intrinsics().cy - middle.cy) / middle.fy;
  return {Lens(std::move(middle)), {.change = change}};
}

void free_guessed(const Map& map, int run, std::vector<Bundle::Camera>& cameras) {
  constexpr double kZoomSigma = 0.3;
  // The data count too much, so a prior that is to matter must do so too.
  constexpr double kCentreSigma = 0.02 / kCalibrationOverconfidence;
  constexpr double kRadialSigma = 0.1;
  constexpr double kClockSigmaS = 0.01;
  constexpr double kShiftShare = 0.1;
  constexpr double kTurnSigmaRad = 0.03;
  // Errors of depth and of timing would go into the lenses, which each camera's own images gave better.
  const bool holds_lenses = uses_depth(map, run) || is_staggered(map, run);
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    cameras[i] = about_the_middle(cameras[i].lens);
    cameras[i].internal.prior_sigma << kZoomSigma, kCentreSigma, kCentreSigma, kRadialSigma, kRadialSigma,
        i > 0 ? kClockSigmaS : 0;
    if (holds_lenses || focal_bias(map, run, static_cast<int>(i)) > kMaxFocalSigma) hold_focal(cameras[i]);
    if (holds_lenses) cameras[i].internal.prior_sigma.head<5>().setZero();
    if (i == 0) continue;
    const Vec3 to_first = map.runs[run].rig[i].rig_from_cam.inverse().translation();
    Vec6& sigma = cameras[i].mount.prior_sigma;
    sigma << Vec3::Constant(kShiftShare * to_first.norm()), Vec3::Constant(kTurnSigmaRad);
    if (i > 1 || !is_scaled_by_spacing(map, run)) continue;
    Eigen::Index along = 0;
    to_first.cwiseAbs().maxCoeff(&along);
    sigma[along] = 0;
  }
}

}  // namespace

std::vector<Bundle::Camera> free_calibration(const Map& map, int run) {
  const Run& state = map.runs[run];
  std::vector<Bundle::Camera> cameras;
  for (const Camera& camera : state.rig) cameras.push_back({camera.lens});
  if (state.trust == CalibrationTrust::kGiven) free_given(map, run, cameras);
  if (state.trust == CalibrationTrust::kGuessed) free_guessed(map, run, cameras);
  return cameras;
}

void hold_focal(Bundle::Camera& camera) {
  camera.lens = camera.adjusted_lens();
  camera.internal.change.setZero();
  camera.internal.prior_sigma.head<3>().setZero();
}

// A turn by an angle a moves a pixel at radius r by a f + a r² / f, and only the second term tells f from a.
double focal_bias(const Map& map, int run, int camera) {
  constexpr double kStubbornErrorPx = 0.5;
  const auto& [lens, rig_from_cam] = map.runs[run].rig[camera];
  const auto axis_at = [&, mount = rig_from_cam.so3()](int node) -> Vec3 {
    return map.world_from(node).rigid.so3() * (mount * Vec3::UnitZ());
  };
  double widest_turn = 0;  // that a quarter of some view's landmarks were followed through
  for (int node = 0; node < std::ssize(map.nodes); ++node) {
    if (map.nodes[node].run != run) continue;
    for (const View& view : map.nodes[node].keyframe.views) {
      if (view.camera != camera || std::ssize(view.observations) < 4 * kMinInliers) continue;
      std::vector<double> turns;
      for (const Observation& observation : view.observations) {
        const int host = map.find(observation.landmark)->host;
        if (map.nodes[host].run == run) turns.push_back((axis_at(host) - axis_at(node)).norm());
      }
      if (!turns.empty()) widest_turn = std::max(widest_turn, quantile(std::move(turns), 0.75));
    }
  }
  const double mean_squared_radius = Vec2(lens.width(), lens.height()).squaredNorm() / 12;
  return kStubbornErrorPx * scale_of(base_level_for(lens.width(), lens.height())) * lens.focal_px() /
         (widest_turn * mean_squared_radius);
}

bool is_scaled_by_spacing(const Map& map, int run) {
  const Run& state = map.runs[run];
  if (map.is_merged && state.unit_is_spacing) return false;  // it takes the others' unit
  return state.trust == CalibrationTrust::kGuessed && state.rig.size() > 1 && !uses_depth(map, run);
}

}  // namespace anyrig
