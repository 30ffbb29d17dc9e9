#pragma once

#include <optional>
#include <span>
#include <vector>

#include "odometry/camera_tracker.hpp"

namespace anyrig {

// Follows tracks into the images that the cameras have loaded, and finds the rig's pose from them.
class FrameTracker {
 public:
  // Only the frame's views that are listed in `views` take part. `previous` is the last frame that has a pose.
  FrameTracker(const Rig& rig, std::span<CameraTracker> cameras, const Frame& previous, Frame& frame,
               std::span<const int> views, double noise, bool has_distances);

  // On success the frame has its pose and velocity. Without distances it keeps its position, and no track is
  // refuted.
  std::optional<PoseFit> track();

  // Moves the cameras on to this frame, and returns the size of its errors relative to `noise`.
  double commit();

 private:
  struct Attempt {
    int view;
    const Track* track;
    std::optional<Track> followed;
    PoseConstraint constraint;
    float error = 0;
  };

  std::optional<PoseFit> track_from(const SE3& guess, int scout_stride);
  template <typename Choice>
  void follow(const Choice& chosen, int reach);
  template <typename Choice>
  PoseFit fit(const Choice& chosen, double initial_error);
  void set_pose(const SE3& odom_from_rig);
  double error_scale() const;

  const Rig& rig_;
  std::span<CameraTracker> cameras_;
  const Frame& previous_;
  Frame& frame_;
  std::span<const int> views_;
  double noise_;
  bool has_distances_;
  std::vector<Attempt> attempts_;
};

}  // namespace anyrig
