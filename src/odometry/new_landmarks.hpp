#pragma once

#include <span>
#include <vector>

#include "odometry/camera_tracker.hpp"
#include "odometry/spacing.hpp"
#include "vision/corners.hpp"

namespace anyrig {

// The corners that are strong enough to track, strongest first.
std::vector<Corner> usable_corners(const Pyramid& image, int base_level);

// The cameras that add landmarks on a keyframe. Each leaves alone what those before it can see.
class Leaders {
 public:
  void add(const CameraTracker& camera) { eyes_.push_back(&camera.eye); }
  bool empty() const { return eyes_.empty(); }

  // The pixel's direction in the odometry's frame, unless a leader sees it.
  std::optional<Vec3> unseen_direction(const Eye& eye, const Vec2f& pixel) const;
  double unseen_share(const Eye& eye) const;

 private:
  std::vector<const Eye*> eyes_;
};

// Starts tracks on corners until the camera has `goal`. A new landmark's distance is guessed from its
// neighbour's.
void add_landmarks(CameraTracker& camera, std::span<const Corner> corners, const Leaders& leaders, int goal,
                   Spacing& spacing, Window& window);

}  // namespace anyrig
