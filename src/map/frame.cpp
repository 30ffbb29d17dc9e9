#include "map/frame.hpp"

#include <cmath>

#include <Eigen/LU>

namespace anyrig {

Observation::Observation(LandmarkId id, const Vec2f& where, const Mat2f& covariance)
    : landmark(id), pixel(where) {
  const Mat2f information = covariance.inverse();
  const float a = std::sqrt(information(0, 0));
  whitening = Vec3f(a, information(0, 1) / a, 1 / std::sqrt(covariance(1, 1)));
}

std::optional<Ray> ray_of(const Observation& observation, const Lens& lens) {
  const auto bearing = lens.unproject(observation.pixel.cast<double>());
  if (!bearing) return std::nullopt;
  Mat2 whitening;
  whitening << observation.whitening[0], observation.whitening[1], 0, observation.whitening[2];
  Ray ray{(whitening * lens.project_jacobian(*bearing)).cast<float>()};
  if (observation.inverse_range_per_m > 0) {
    // Depth cameras triangulate, so their noise is even in inverse range; on top comes an error of scale.
    ray.inverse_range = observation.inverse_range_per_m;
    ray.inverse_range_weight = 1 / (0.003F + 0.01F * ray.inverse_range);
  }
  return ray;
}

SE3 Frame::motion_until(TimeNs other_ns) const {
  return other_ns == time_ns ? SE3() : SE3::exp(velocity * to_seconds(other_ns - time_ns));
}

SE3 Frame::rig_from_view(const View& view) const {
  return Similarity{motion_until(view.time_ns), units_per_m} * view.rig_from_cam;
}

std::vector<SE3> Frame::rig_from_views() const {
  std::vector<SE3> mounts;
  mounts.reserve(views.size());
  for (const View& view : views) mounts.push_back(rig_from_view(view));
  return mounts;
}

Eye Frame::eye(const View& view, const Rig& rig) const {
  return {&rig[view.camera].lens, Viewpoint(odom_from_rig * rig_from_view(view), units_per_m)};
}

Bundle::View Frame::bundle_view(int pose, const View& view) const {
  return {pose, view.rig_from_cam, velocity, to_seconds(view.time_ns - time_ns)};
}

void Frame::transform(const Similarity& target_from_odom) {
  odom_from_rig = target_from_odom * odom_from_rig;
  velocity.head<3>() *= target_from_odom.scale;
  units_per_m *= target_from_odom.scale;
}

void Frame::move_to(const Similarity& target_from_rig) {
  transform(target_from_rig * Similarity{odom_from_rig.inverse()});
}

std::vector<PoseConstraint> constraints_of(const Frame& frame, const Rig& rig, const PointLookup& lookup) {
  std::vector<PoseConstraint> constraints;
  for (int index = 0; index < std::ssize(frame.views); ++index) {
    const View& view = frame.views[index];
    for (const Observation& observation : view.observations) {
      const auto estimate = lookup(observation.landmark);
      const auto ray = estimate ? ray_of(observation, rig[view.camera].lens) : std::nullopt;
      if (ray) constraints.push_back({index, *ray, estimate->point, estimate->inverse_distance_sigma});
    }
  }
  return constraints;
}

std::optional<PoseFit> solve_again(const Frame& frame, const Rig& rig, const PointLookup& lookup) {
  constexpr double kInitialError = 20;
  PoseFit fit = fit_pose(constraints_of(frame, rig, lookup), frame.rig_from_views(), frame.odom_from_rig,
                         kInitialError);
  if (fit.count_within(kOutlierError) < kMinInliers) return std::nullopt;
  return fit;
}

}  // namespace anyrig
