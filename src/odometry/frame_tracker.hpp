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
    bool votes = true;
  };

  struct Tally {
    int tried = 0;
    int agreeing = 0;

    bool reaches(double share) const { return agreeing >= kMinInliers / 2 && agreeing >= share * tried; }
  };

  std::optional<PoseFit> track_from(const SE3& guess, int scout_stride);
  template <typename Choice>
  void follow(Choice chosen, int reach);
  void follow_one(Attempt& attempt, const Eye& eye, int reach) const;
  PoseFit fit(double initial_error);
  void drop_poor_matches();
  int agreeing_voters() const;
  static bool agrees(const Attempt& attempt, double max_error);
  template <typename Choice>
  Tally tally(const Choice& chosen) const;
  bool is_chance() const;
  bool follows_a_mover(const PoseFit& fit) const;
  double max_error() const;
  void set_pose(const SE3& odom_from_rig);

  Cameras& cameras_;
  std::span<const int> views_;
  const Frame& previous_;
  Frame& frame_;
  SE3 predicted_;
  double noise_;
  bool has_distances_;
  std::vector<Attempt> attempts_;
};

}  // namespace anyrig
