#include "odometry/step_covariance.hpp"

#include <Eigen/Cholesky>

#include "geometry/statistics.hpp"

namespace anyrig {

Mat6 step_covariance(const SE3& previous, const PoseFit& fit, const SE3& pose, UnitState unit) {
  // Both ends of the step have an error, and the robust loss wastes a little.
  constexpr double kFitsPerStep = 2.2;
  constexpr double kMinNoise = 0.05;  // identical images fit exactly
  const double noise = std::max(kMinNoise, median(fit.errors) / kMedianError);
  Mat6 covariance = kFitsPerStep * noise * noise * fit.information.llt().solve(Mat6::Identity());

  // What an adjustment corrects was mostly wrong before this step.
  const Vec6 correction = (fit.world_from_rig.inverse() * pose).log();
  covariance += correction * correction.transpose();
  if (unit == UnitState::kMeasured) return covariance;

  const Vec3 travel = (pose.inverse() * previous).translation();
  const Vec3 along = (unit == UnitState::kYoung ? 0.2 : 0.02) * travel;
  const double across = unit == UnitState::kYoung ? 0.04 * travel.norm() : 0;
  covariance.topLeftCorner<3, 3>() += along * along.transpose() + across * across * Mat3::Identity();
  return covariance;
}

}  // namespace anyrig
