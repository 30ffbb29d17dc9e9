#pragma once

#include "geometry/types.hpp"

namespace anyrig {

// A rigid motion with a change of unit: x -> rotation * (scale * x) + translation.
struct Similarity {
  SE3 rigid;
  double scale = 1;

  Vec3 operator*(const Vec3& point) const { return rigid * (scale * point); }

  // The same physical pose, expressed in the target frame and its unit.
  SE3 operator*(const SE3& source_from_body) const {
    return rigid * SE3(source_from_body.so3(), scale * source_from_body.translation());
  }

  Similarity operator*(const Similarity& other) const { return {*this * other.rigid, scale * other.scale}; }

  Similarity inverse() const {
    const SE3 back = rigid.inverse();
    return {SE3(back.so3(), back.translation() / scale), 1 / scale};
  }
};

}  // namespace anyrig
