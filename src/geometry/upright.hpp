#pragma once

#include <numbers>

#include "geometry/trajectory.hpp"

namespace anyrig {

// The quarter or half turn that makes y the world axis towards which the camera's own y, down, mostly points.
inline SO3 find_upright_from_world(const Trajectory& trajectory) {
  Vec3 down = Vec3::Zero();
  for (const TimedPose& pose : trajectory) down += pose.world_from_rig.so3() * Vec3::UnitY();
  int axis = 0;
  down.cwiseAbs().maxCoeff(&axis);
  const double quarter_rad = std::copysign(std::numbers::pi / 2, down[axis]);
  if (axis == 0) return SO3::rotZ(quarter_rad);
  return SO3::rotX(axis == 1 ? std::numbers::pi / 2 - quarter_rad : -quarter_rad);
}

}  // namespace anyrig
