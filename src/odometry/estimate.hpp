#pragma once

#include <vector>

#include "calibration/mount_estimate.hpp"
#include "geometry/types.hpp"

namespace anyrig {

enum class TrackingStatus : std::uint8_t {
  kLost,          // there is no pose
  kRotationOnly,  // no distance is known yet, so the position is held
  kTracking,
};

// How far the odometry follows cameras that share a view as they turn in their mounts.
enum class MountTracking : std::uint8_t {
  kOff,
  kLasting,  // knocks and clear drift
  kAll,      // flex too, which needs a refinement afterwards to get the metres right
};

// The odometry's answer for one frame.
struct Estimate {
  TimeNs time_ns = 0;  // of camera 0's image, if the frame has one
  TrackingStatus status = TrackingStatus::kLost;
  int piece = 0;                   // poses of different pieces are unrelated
  SE3 odom_from_rig;               // smooth, and drifting
  double units_per_m = 1;          // exactly 1 with stereo or depth
  double scale_sigma = 0;          // of units_per_m, relative; infinite for one camera
  Mat6 covariance = Mat6::Zero();  // of the step from the last pose, as a twist in the rig's frame
  bool is_keyframe = false;
  std::vector<MountEstimate> mounts;  // of each camera, on the frames that measure them
};

}  // namespace anyrig
