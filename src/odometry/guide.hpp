#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "map/submap.hpp"
#include "odometry/capture.hpp"

namespace anyrig {

// Where a guide says that the rig was, at the time of a capture's first image.
struct GuidedPose {
  TimeNs time_ns = 0;
  std::optional<SE3> odom_from_rig;  // empty if it cannot tell
  bool starts_anew = false;          // in a frame and unit that are unrelated to the pose before
  ScaleSource scale_source = ScaleSource::kUnobservable;  // with any other, the unit is the metre
  bool is_doubtful = false;  // the step to it is to be believed only if tracks bear it out
  // May be empty. One over the distance along a unit bearing of camera 0, or 0 where that is unknown.
  std::function<float(const Vec3&)> inverse_range;
};

// A network that poses images. GuidedOdometry does the rest of an odometry's work.
class Guide {
 public:
  virtual ~Guide() = default;

  // Returns the poses that have become known, in order of time. Each keyframe must get one sooner or later,
  // and other frames may. A keyframe has a readable image of camera 0; any other may be missing or
  // unreadable.
  virtual std::vector<GuidedPose> add(const Capture& capture, bool is_keyframe) = 0;

  // The poses that are left. The last capture was a keyframe, unless camera 0 had no image in it.
  virtual std::vector<GuidedPose> finish() = 0;

  // The best calibration that it knows. Image sizes never change.
  virtual const Rig& rig() const = 0;

  // Whether corners should be followed in a camera's images. Camera 0's always are.
  virtual bool wants_tracks(int /*camera*/) const { return true; }

  virtual std::vector<std::string> warnings() const { return {}; }
};

}  // namespace anyrig
