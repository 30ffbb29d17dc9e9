#pragma once

#include "geometry/lens.hpp"
#include "geometry/types.hpp"

// CAL²M's pose correction, for poses that were estimated under the wrong pinhole intrinsics and cannot be
// solved again. The matches were right, so the fundamental matrix is kept. It suits forward motion, and can
// spoil the direction of sideways motion.
namespace anyrig {

// Takes a camera's true normalised coordinates to those that were assumed. Distortion is ignored.
Mat3 assumed_from_true(const Intrinsics& assumed, const Intrinsics& better);

// Each matrix is assumed_from_true() of that view's camera. Lengths along the optical axis do not change, so
// depth images stay valid.
SE3 corrected_motion(const SE3& second_from_first, const Mat3& first_scaling, const Mat3& second_scaling);

}  // namespace anyrig
