#pragma once

#include <cstdint>

#include <Eigen/Core>
#include <sophus/common.hpp>

#include "geometry/error.hpp"

// Sophus would print and abort, and a library must not.
#undef SOPHUS_ENSURE_FAILED
#define SOPHUS_ENSURE_FAILED(...) ::anyrig::fail_on_rotation()

namespace anyrig {

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_on_rotation() {
  throw Error(
      "a rotation is not finite, or not a rotation; check the calibration, and any map or poses given");
}

}  // namespace anyrig

#include <sophus/se3.hpp>

namespace anyrig {

using Vec2 = Eigen::Vector2d;
using Vec3 = Eigen::Vector3d;
using Vec6 = Eigen::Matrix<double, 6, 1>;
using Mat2 = Eigen::Matrix2d;
using Mat3 = Eigen::Matrix3d;
using Mat6 = Eigen::Matrix<double, 6, 6>;
using Mat23 = Eigen::Matrix<double, 2, 3>;
using Vec2f = Eigen::Vector2f;
using Vec3f = Eigen::Vector3f;
using Mat2f = Eigen::Matrix2f;

// Transforms are named target_from_source. Twists list translation, then rotation.
using SO3 = Sophus::SO3d;
using SE3 = Sophus::SE3d;

using TimeNs = std::int64_t;

constexpr double to_seconds(TimeNs duration_ns) { return static_cast<double>(duration_ns) * 1e-9; }

}  // namespace anyrig
