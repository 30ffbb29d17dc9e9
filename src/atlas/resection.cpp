#include "atlas/resection.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/LU>

#include "geometry/absolute_pose.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr double kInlierError = 3;

struct ScaleEstimate {
  double scale = 1;
  double sigma = 1;  // of its logarithm
  bool measured = false;
};

// Compares the distances that the two sides give to the same points, preferring those that both know well.
ScaleEstimate estimate_scale(const Keyframe& keyframe, std::span<const Correspondence> correspondences,
                             const std::vector<bool>& inliers, const Vec3& old_centre) {
  constexpr std::size_t kEnough = 8;
  for (const double share : {0.05, 0.15, 100.0}) {
    std::vector<double> logs;
    for (std::size_t i = 0; i < correspondences.size(); ++i) {
      const auto& [point, sigma] = correspondences[i].old_point;
      const Landmark& own = *correspondences[i].own;
      if (!inliers[i] || !own.has_distance(share) || !(sigma < share * point.inverse_distance)) continue;
      logs.push_back(std::log(own.point.inverse_distance_from(keyframe.odom_from_rig.translation()) /
                              point.inverse_distance_from(old_centre)));
    }
    if (logs.size() < kEnough) continue;
    const double middle = median(logs);
    if (share > 1) return {std::exp(middle)};
    for (double& value : logs) value = std::abs(value - middle);
    return {std::exp(middle), 0.01 + 2 * median(logs) / std::sqrt(static_cast<double>(logs.size())), true};
  }
  return {};
}

}  // namespace

double pixel_size(const Lens& lens) { return scale_of(base_level_for(lens.width(), lens.height())); }

Observation loosened(const Observation& observation, double error_px) {
  Mat2f whitening;
  whitening << observation.whitening[0], observation.whitening[1], 0, observation.whitening[2];
  const Mat2f covariance = (whitening.transpose() * whitening).inverse();
  return {observation.landmark, observation.pixel,
          covariance + static_cast<float>(error_px * error_px) * Mat2f::Identity()};
}

std::optional<Resection> resect(const Keyframe& keyframe, const Rig& rig,
                                std::span<const Correspondence> correspondences, double error_px) {
  std::vector<PoseConstraint> constraints;
  std::vector<PointSighting> sightings;
  double threshold_rad = 0;
  for (const auto& [view, observation, old_point, own] : correspondences) {
    const Lens& lens = rig[keyframe.views[view].camera].lens;
    const Ray ray = ray_of(loosened(observation, error_px * pixel_size(lens)), lens).value_or(Ray{});
    constraints.push_back({view, ray, old_point.point, old_point.inverse_distance_sigma});
    if (old_point.inverse_distance_sigma < 0.3 * old_point.point.inverse_distance) {
      sightings.push_back({old_point.point.position(), ray.bearing(), view});
    }
    threshold_rad =
        std::max(threshold_rad, (1 + kInlierError * error_px) * pixel_size(lens) / lens.focal_px());
  }
  if (std::ssize(sightings) < kMinInliers) return std::nullopt;

  // The rig's size in the old unit is not known yet. Leaving it out puts the first pose a little off.
  std::vector<SE3> mounts = keyframe.rig_from_views();
  const auto rough = estimate_absolute_pose(sightings, mounts, threshold_rad);
  if (!rough || rough->inlier_count < kMinInliers * 2 / 3) return std::nullopt;
  Resection result{{rough->world_from_rig}};
  for (int pass = 0; pass < 2; ++pass) {
    const PoseFit fit = fit_pose(constraints, mounts, result.old_from_rig.rigid, kInlierError);
    result.inliers.clear();
    for (const float error : fit.errors) result.inliers.push_back(error < kInlierError);
    result.inlier_count = fit.count_within(kInlierError);
    const ScaleEstimate scale =
        estimate_scale(keyframe, correspondences, result.inliers, fit.world_from_rig.translation());
    result.old_from_rig = {fit.world_from_rig, scale.scale};
    result.scale_measured = scale.measured;
    const Vec6 old_per_own = (Vec6() << Vec3::Constant(scale.scale), Vec3::Ones()).finished();
    result.information = Mat7::Zero();
    result.information.topLeftCorner<6, 6>() =
        old_per_own.asDiagonal() * fit.information * old_per_own.asDiagonal();
    result.information(6, 6) = 1 / (scale.sigma * scale.sigma);
    if (keyframe.views.size() == 1 || std::abs(scale.scale - 1) < 0.05) break;
    mounts = keyframe.rig_from_views();
    for (SE3& mount : mounts) mount.translation() *= scale.scale;
  }
  if (result.inlier_count < kMinInliers) return std::nullopt;
  return result;
}

}  // namespace anyrig
