#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "odometry/capture.hpp"
#include "odometry/depth.hpp"
#include "odometry/landmark_search.hpp"
#include "odometry/spacing.hpp"
#include "vision/corners.hpp"

namespace anyrig {

struct KeyframeContext {
  Window& window;
  std::span<CameraTracker> cameras;
  std::span<const Landmark> known;  // offered by the atlas
  LandmarkId& next_landmark_id;
  double typical_inverse_distance;
  double noise;
  bool match_cameras;  // false while their poses relative to each other are unknown
  bool describe;
};

// Tops up each camera's tracks on the window's newest keyframe and records them as its sightings. Landmarks that
// exist come first: those that other cameras follow, those lost lately, and those from the atlas.
class KeyframeBuilder {
 public:
  explicit KeyframeBuilder(const KeyframeContext& context);

  // `views` lists the keyframe's views whose images have been loaded.
  void build(const Capture& capture, std::span<const int> views);

  int stereo_count() const { return stereo_count_; }
  int depth_count() const { return depth_count_; }

 private:
  struct Source {
    const CameraTracker* camera;
    Vec2f pixel;
  };

  bool is_covered(const CameraTracker& camera, const Vec2f& pixel) const;
  double uncovered_share(const CameraTracker& camera) const;
  void match_other_cameras(CameraTracker& camera);
  void find_lost(CameraTracker& camera, Spacing& spacing);
  void find_known(CameraTracker& camera, Spacing& spacing);
  void add_corners(CameraTracker& camera, std::span<const Corner> corners, Spacing& spacing);
  void record(int view, const Image& image, std::span<const Corner> corners);

  KeyframeContext context_;
  LiveKeyframe& keyframe_;
  std::map<LandmarkId, Source> followed_;       // by any camera, on this keyframe
  std::vector<const CameraTracker*> leaders_;  // so far
  int track_goal_;
  int stereo_count_ = 0;
  int depth_count_ = 0;
};

}  // namespace anyrig
