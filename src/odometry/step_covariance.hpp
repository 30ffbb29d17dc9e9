#pragma once

#include "optimize/pose_fit.hpp"

namespace anyrig {

constexpr double kMedianError = 1.177;  // of a two-dimensional standard normal

// How well the unit of length is known.
enum class UnitState : std::uint8_t {
  kMeasured,  // by stereo or depth
  kSettled,   // retired keyframes hold it
  kYoung,     // each adjustment may still change it
};

// Of the step from the previous frame's pose to `pose`, as a twist in the rig's frame. `fit` gave the pose,
// and a keyframe's adjustment may have moved it since.
Mat6 step_covariance(const SE3& previous, const PoseFit& fit, const SE3& pose, UnitState unit);

}  // namespace anyrig
