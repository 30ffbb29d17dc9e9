#include "calibration/flex_filter.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Eigenvalues>

namespace anyrig {
namespace {

constexpr double kFadeS = 1;
constexpr int kMemorySteps = 300;
constexpr double kStepsToTell = 12;        // any fewer steps seem to have a favourite axis
constexpr double kChanceRatio = 3;         // by which the variances of equally lively axes may differ
constexpr double kMinLastingShare = 0.03;  // so that a drift about one axis is followed too

}  // namespace

// A Kalman filter of flex' = kept * flex + bend, seen through step = flex' - flex + drift.
void FlexFilter::update(const Vec3& step, double elapsed_s) {
  steps_ = std::min(steps_ + 1, kMemorySteps);
  step_covariance_per_s_ += (step * step.transpose() / elapsed_s - step_covariance_per_s_) / steps_;
  Eigen::SelfAdjointEigenSolver<Mat3> axes;
  axes.computeDirect(step_covariance_per_s_);
  const Eigen::Array3d rates = axes.eigenvalues().array().max(1e-15);
  const double lasting_share = std::max(kMinLastingShare, std::pow(kStepsToTell / steps_, 2));
  const Eigen::Array3d drift_rates = (lasting_share * rates).max(kChanceRatio * rates[0]).min(rates);
  const auto along_axes = [&](const Vec3& variances) -> Mat3 {
    return axes.eigenvectors() * variances.asDiagonal() * axes.eigenvectors().transpose();
  };

  const double kept = std::exp(-elapsed_s / kFadeS);
  const double lost = 1 - kept;
  const Mat3 drift = along_axes(drift_rates * elapsed_s);
  const Mat3 bend = along_axes((rates - drift_rates) * kFadeS / 2 * (1 - kept * kept));
  const Mat3 shared = bend - kept * lost * covariance_;
  const Mat3 gain = shared * (lost * lost * covariance_ + bend + drift).inverse();
  flex_ = kept * flex_ + gain * (step + lost * flex_);
  covariance_ = kept * kept * covariance_ + bend - gain * shared.transpose();
}

}  // namespace anyrig
