#pragma once

#include <span>

#include "dense/anchors.hpp"

namespace anyrig {

// A thin plate spline that follows a submap's pulls smoothly. With too few of them it moves nothing.
class Spline {
 public:
  explicit Spline(std::span<const Pull> pulls);

  // Nothing moves further than the control point that moves most, however far from them it is.
  void warp(std::span<Surfel> surfels) const;

 private:
  // Within, positions are centred and of unit spread.
  Vec3f centre_ = Vec3f::Zero();
  float spread_ = 1;
  Eigen::MatrixX3f controls_;
  Eigen::MatrixX3f weights_;  // a row for each control point, then four for the affine part
  float longest_move_ = 0;
};

}  // namespace anyrig
