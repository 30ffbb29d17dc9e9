#pragma once

#include <map>
#include <utility>
#include <vector>

#include "odometry/estimate.hpp"
#include "odometry/sketch.hpp"
#include "odometry/window.hpp"

namespace anyrig {

// Makes submaps of frames whose poses are given. The poses stay as they are, and their errors count as noise
// of the observations.
class GuidedPiece {
 public:
  // Completed submaps are appended to `submaps`.
  GuidedPiece(const Rig& rig, Numbering& numbering, ScaleSource scale_source, std::vector<Submap>& submaps);

  // The first must be a keyframe. A frame that the guide did not pose comes with a guess, which its tracks
  // improve.
  Estimate add(Sketch sketch);

  // Hands on all that is left.
  void close();

  const Window& window() const { return window_; }

 private:
  void add_keyframe(Sketch& sketch);
  void add_local_frame(Sketch& sketch);
  void measure_noise(const Frame& frame);
  LiveLandmark* landmark_of(const View& view, const Observation& observation) const;
  LiveLandmark& add_landmark(const Landmark& in_cam, const SE3& odom_from_cam);

  const Rig& rig_;
  Window window_;
  ScaleSource scale_source_;
  std::vector<Submap>& submaps_;
  std::map<std::pair<int, LandmarkId>, LiveLandmark*> followed_;  // by camera and track, on the last keyframe
  float noise_ = 4;                                               // relative to that of the tracking alone
};

}  // namespace anyrig
