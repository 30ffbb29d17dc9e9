#pragma once

#include <cstdint>
#include <string_view>

#include "calibration/degree.hpp"
#include "geometry/types.hpp"

namespace anyrig {

enum class MountState : std::uint8_t {
  kOk,
  kMoved,         // a sudden change was just seen
  kUnobservable,  // the latest images say nothing, so the earlier estimate stands
};

constexpr std::string_view name_of(MountState state) {
  return state == MountState::kOk ? "ok" : state == MountState::kMoved ? "moved" : "unobservable";
}

// How a camera has turned since it was calibrated.
struct MountEstimate {
  MountState state = MountState::kUnobservable;
  // A rotation vector in radians: tracked = Exp(rotation) * given, for the rotation of cam_from_cam0.
  // Flex that springs back within a second or so is left out.
  Vec3 rotation = Vec3::Zero();
  Mat3 covariance = Mat3::Zero();  // mostly from what imperfect intrinsics may hide
  // The turn in the latest images, flex included, as far as neither noise nor imperfect intrinsics explain
  // it. It is exactly zero for a rigid, well calibrated rig.
  Vec3 correction_to_apply = Vec3::Zero();

  // The rest describes the latest images, unless they were unobservable.
  int matches = 0;
  // The matches' mean distance from their epipolar lines, under the given and the tracked calibration.
  double offset_before_px = 0;
  double offset_after_px = 0;
  // No turn explains the offsets, or the turn that does makes depths impossible.
  bool intrinsics_suspect = false;
};

}  // namespace anyrig
