#pragma once

#include "geometry/types.hpp"

namespace anyrig {

// Tells the part of a measured rotation that will spring back from the part that lasts. Drift has no
// favourite axis, but a structure bends its own way. So the quietest axis sets the rate of drift, and what
// the others show beyond it is taken as flex, which fades within a second or so.
class FlexFilter {
 public:
  // Takes the rotation's change over some time. Leave out knocks: they last.
  void update(const Vec3& step, double elapsed_s);

  const Vec3& flex() const { return flex_; }

 private:
  int steps_ = 1;
  Mat3 step_covariance_per_s_ = 3e-9 * Mat3::Identity();
  Vec3 flex_ = Vec3::Zero();
  Mat3 covariance_ = Mat3::Zero();
};

}  // namespace anyrig
