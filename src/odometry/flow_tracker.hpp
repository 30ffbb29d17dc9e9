#pragma once

#include <vector>

#include "odometry/camera_tracker.hpp"

namespace anyrig {

// Follows corners through one camera's images before any pose is known. Tracks are numbered in order.
class FlowTracker {
 public:
  // The lens must outlive it, and may change.
  explicit FlowTracker(const Lens& lens);

  // False if the image is unreadable. Throws Error if it does not fit the lens.
  bool follow(const Image& image);

  // Whether the tracks have moved far since the last keyframe, or many have been lost.
  bool has_moved_on() const;

  // Makes the latest image a keyframe, and tops up the tracks.
  void renew();

  // In order of track, whose number stands in for the landmark's. Their noise is that of the tracking alone.
  std::vector<Observation> observations() const;

  // On a keyframe: each track as a point at infinity, in the camera's frame.
  std::vector<Landmark> landmarks() const;

  // On a keyframe: gives a view that has the observations its descriptors.
  void describe(View& view) const;

  int track_count() const { return static_cast<int>(tracks_.size()); }
  const cv::Mat& pixels() const { return camera_.pixels(); }

 private:
  struct FlowTrack {
    LandmarkId number = 0;
    Patch patch;
    Alignment alignment;
    Vec2f at_keyframe;
    Placement step;  // from the image before the latest
  };

  std::optional<FlowTrack> followed(FlowTrack track) const;
  void recut(FlowTrack& track, const Vec2f& pixel) const;

  CameraTracker camera_;
  std::vector<FlowTrack> tracks_;
  std::vector<Corner> corners_;  // of the last keyframe
  int kept_at_keyframe_ = 0;     // tracks that outlasted the image after it
  LandmarkId next_number_ = 0;
};

}  // namespace anyrig
