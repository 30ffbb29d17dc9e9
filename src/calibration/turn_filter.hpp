#pragma once

#include <array>
#include <optional>

#include "calibration/flex_filter.hpp"
#include "calibration/pair_fit.hpp"

namespace anyrig {

// A Kalman filter of a pair's error, which learns from the images how fast the mounts wander. A rigid rig is
// averaged over a long time, a flexing one is followed frame by frame, and a knock is taken in one step.
//
// The turn is split into what it was in the first images and its change since. Errors of the intrinsics can
// pass for the first, but not for the second.
class TurnFilter {
 public:
  explicit TurnFilter(const CameraPair& pair);

  PairBelief belief() const;
  // The same after a knock of unknown size and direction.
  PairBelief open_belief() const;

  Turn start() const { return mean_.head<5>(); }
  TurnMatrix start_covariance() const { return covariance_.topLeftCorner<5, 5>(); }
  Turn change() const { return mean_.tail<5>(); }
  TurnMatrix change_covariance() const { return covariance_.bottomRightCorner<5, 5>(); }

  // The part of the change that will spring back.
  Turn flex() const { return (Turn() << flex_.flex(), 0, 0).finished(); }

  // Takes a fit that has inliers, and returns whether it shows a sudden change.
  bool update(TimeNs time_ns, const PairFit& fit);

 private:
  // Adds the likeliest process noise, and returns whether that is a knock's.
  bool predict(double elapsed_s, const Eigen::MatrixXd& information, const Eigen::VectorXd& gradient);

  // Degrees per root second, from a rigid mount to a loose one.
  static constexpr std::array kRates{0.001, 0.003, 0.01, 0.03, 0.1, 0.3};
  using RateWeights = Eigen::Array<double, kRates.size(), 1>;

  double pixel_rad_;
  TurnMatrix wander_;  // the turn's covariance when each camera turns by a radian about each axis
  // The error in the first images, then the turn's change.
  Eigen::VectorXd mean_;
  Eigen::MatrixXd covariance_;
  RateWeights rate_probabilities_ = RateWeights::Constant(1.0 / kRates.size());
  std::optional<TimeNs> last_ns_;
  FlexFilter flex_;
};

}  // namespace anyrig
