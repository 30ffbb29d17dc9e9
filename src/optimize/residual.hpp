#pragma once

#include <array>
#include <cmath>

#include "geometry/anchored_point.hpp"

namespace anyrig {

// A measured direction to a point, in the camera's frame, and perhaps its distance.
struct Ray {
  // Takes a unit direction to its error in standard deviations, and the measured bearing to zero.
  Eigen::Matrix<float, 2, 3> whitening = Eigen::Matrix<float, 2, 3>::Zero();
  float inverse_range = 0;         // per metre
  float inverse_range_weight = 0;  // 1 / sigma, or 0 without a depth

  // The rows of `whitening` are the image's x and y axes, so their cross product points along the bearing.
  Vec3 bearing() const { return whitening.row(0).cross(whitening.row(1)).normalized().cast<double>(); }
};

// A camera's pose, in the form that residuals need.
struct Viewpoint {
  Mat3 cam_from_world;
  Vec3 centre;
  double units_per_m = 1;

  Viewpoint() = default;
  explicit Viewpoint(const SE3& world_from_cam, double units = 1)
      : cam_from_world(world_from_cam.so3().matrix().transpose()),
        centre(world_from_cam.translation()),
        units_per_m(units) {}
};

// One error in standard deviations, with its derivatives.
struct ErrorTerm {
  double value = 0;
  Vec3 by_sight;               // by point.seen_from(centre)
  double by_inverse_distance;  // in total
  double by_units_per_m = 0;   // with the camera's centre held

  // For a step (t, r) that moves the rig's origin by t and turns the rig about it by r, both in world axes.
  Vec6 by_pose(const AnchoredPoint& point, const Vec3& rig_origin) const {
    Vec6 jacobian;
    jacobian << -point.inverse_distance * by_sight, by_sight.cross(point.seen_from(rig_origin));
    return jacobian;
  }
};

inline SE3 apply_step(const SE3& world_from_rig, const Vec6& step) {
  return {SO3::exp(step.tail<3>()) * world_from_rig.so3(), world_from_rig.translation() + step.head<3>()};
}

struct Residual {
  std::array<ErrorTerm, 2> bearing;
  ErrorTerm range;

  double bearing_chi2() const {
    return bearing[0].value * bearing[0].value + bearing[1].value * bearing[1].value;
  }
};

constexpr double kBehindCameraError = 1e4;

inline Residual residual_of(const Ray& ray, const Viewpoint& viewpoint, const AnchoredPoint& point) {
  const Vec3 to_anchor = point.anchor - viewpoint.centre;
  const Vec3 sight = point.direction + point.inverse_distance * to_anchor;
  const double inverse_length = 1 / sight.norm();
  const Vec3 unit = sight * inverse_length;
  const std::array<Vec3, 2> axes{
      viewpoint.cam_from_world.transpose() * ray.whitening.row(0).cast<double>().transpose(),
      viewpoint.cam_from_world.transpose() * ray.whitening.row(1).cast<double>().transpose()};
  const bool in_front = axes[0].cross(axes[1]).dot(unit) > 0;

  Residual residual;
  for (int i = 0; i < 2; ++i) {
    ErrorTerm& term = residual.bearing[i];
    term.value = in_front ? axes[i].dot(unit) : kBehindCameraError;
    term.by_sight = in_front ? Vec3((axes[i] - term.value * unit) * inverse_length) : Vec3::Zero();
    term.by_inverse_distance = term.by_sight.dot(to_anchor);
  }
  if (ray.inverse_range_weight > 0) {
    const double gain = ray.inverse_range_weight * inverse_length;
    ErrorTerm& term = residual.range;
    term.by_units_per_m = gain * point.inverse_distance;
    const double predicted = term.by_units_per_m * viewpoint.units_per_m;
    term.value = predicted - ray.inverse_range_weight * ray.inverse_range;
    term.by_sight = -predicted * inverse_length * unit;
    term.by_inverse_distance = term.by_sight.dot(to_anchor) + gain * viewpoint.units_per_m;
  }
  return residual;
}

// Tracking errors have heavy tails, and this is their likelihood. `width` is in standard deviations.
struct CauchyLoss {
  double width = 2.5;

  double weight(double chi2) const { return 1 / (1 + chi2 / (width * width)); }
  double cost_of(double weight) const { return -width * width * std::log(weight); }
};

}  // namespace anyrig
