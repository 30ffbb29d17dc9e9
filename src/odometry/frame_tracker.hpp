#pragma once

#include <optional>
#include <span>
#include <vector>

#include "odometry/cameras.hpp"

namespace anyrig {

// Follows the tracks of some views into the images that are loaded, and finds the rig's pose from them.
class FrameTracker {
 public:
  // `frame` holds the predicted pose, and `previous` is the last frame that has one. Without distances the
  // rig keeps its position, and no track can be refuted.
  FrameTracker(Cameras& cameras, std::span<const int> views, const Frame& previous, Frame& frame,
               double noise, bool has_distances);

  // On success the frame has its pose and velocity.
  std::optional<PoseFit> track();

  // The size of this frame's errors, relative to `noise`.
  double error_scale() const;

  // Moves the cameras on to this frame, with the tracks that agree with it.
  void commit();

 private:
  struct Attempt {
    int view = 0;
    const Track* track = nullptr;
    std::optional<Followed> followed;
    PoseConstraint constraint;
    float error = 0;
  };

  std::optional<PoseFit> track_from(const SE3& guess, int scout_stride);
  template <typename Choice>
  void follow(const Choice& chosen, int reach);
  void follow_one(Attempt& attempt, const Eye& eye, int reach) const;
  template <typename Choice>
  PoseFit fit(const Choice& chosen, double initial_error);
  void set_pose(const SE3& odom_from_rig);

  Cameras& cameras_;
  std::span<const int> views_;
  const Frame& previous_;
  Frame& frame_;
  double noise_;
  bool has_distances_;
  std::vector<Attempt> attempts_;
};

}  // namespace anyrig
