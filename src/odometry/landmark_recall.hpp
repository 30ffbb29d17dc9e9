#pragma once

#include <map>
#include <span>

#include "odometry/camera_tracker.hpp"
#include "odometry/spacing.hpp"

// Three ways for a camera to gain tracks of landmarks that exist already.
namespace anyrig {

// Where each landmark is being followed on this keyframe, by the first camera that does.
struct Follower {
  LiveLandmark* landmark;
  const CameraTracker* camera;
  Vec2f pixel;
};
using Followers = std::map<LandmarkId, Follower>;

// Those that other cameras follow. Returns how many got their distance from that.
int match_other_cameras(CameraTracker& camera, const Followers& followers, const Window& window);

// Those of the window that no camera follows any more.
void find_lost_landmarks(CameraTracker& camera, const Followers& followers, Spacing& spacing, Window& window);

// Those from the atlas. They displace the odometry's own where they coincide.
void find_known_landmarks(CameraTracker& camera, std::span<const Landmark> known, Spacing& spacing,
                          Window& window);

}  // namespace anyrig
