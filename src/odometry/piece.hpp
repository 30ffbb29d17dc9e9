#pragma once

#include <array>
#include <optional>
#include <vector>

#include "odometry/cameras.hpp"
#include "odometry/estimate.hpp"

namespace anyrig {

// Odometry from one start until tracking is lost: one frame of reference, and one unit.
class Piece {
 public:
  // Completed submaps are appended to `submaps`.
  Piece(Cameras& cameras, Numbering& numbering, bool describe_keyframes, std::vector<Submap>& submaps);

  // Both take the frame that the cameras have begun. After a failure, track() may be tried on later frames.
  Estimate start(Frame frame);
  std::optional<Estimate> track(Frame frame);

  // Hands on all that is left.
  void close();

  void offer(std::vector<Landmark> known) { known_ = std::move(known); }
  void follow_lenses();
  const Window& window() const { return window_; }

 private:
  void predict(Frame& frame);
  std::optional<PoseFit> follow_tracks(Frame& frame, const std::vector<int>& views);
  bool needs_keyframe(const Frame& frame);
  void add_local_frame(Frame frame);
  std::vector<MountEstimate> add_keyframe(Frame& frame, int adjustment_steps);
  void drop_refuted_tracks();
  void survey_distances();
  Estimate conclude(const Frame& frame, Estimate estimate);

  Cameras& cameras_;
  Window window_;
  bool describe_keyframes_;
  std::vector<Submap>& submaps_;
  std::vector<Landmark> known_;
  Frame previous_;
  // Of each camera, since the last keyframe. New tracks count only once they have lasted a frame.
  std::array<int, kMaxCameras> most_tracks_{};
  bool has_distances_ = false;
  bool has_unit_ = false;  // it has had distances at some time
};

}  // namespace anyrig
