#pragma once

#include <optional>

#include "odometry/camera_tracker.hpp"

namespace anyrig {

struct Find {
  Track track;  // without its landmark
  DistanceFit distance;
};

// Looks in the camera's latest image along the line that the landmark's uncertain distance allows.
// `scale_sigma`, the relative uncertainty of the rig's size, lengthens that line.
std::optional<Find> search_along_ray(const CameraTracker& camera, const Landmark& landmark,
                                     const Appearance& appearance, double scale_sigma, double noise);

// Looks all around where the landmark should be, for one that was placed before the odometry drifted.
std::optional<Track> search_around(const CameraTracker& camera, const Landmark& landmark);

// Whether the landmark should show in the camera's latest image, at about the size and angle of its patch.
std::optional<Placement> expected_placement(const CameraTracker& camera, const AnchoredPoint& point,
                                            const Appearance& appearance);

}  // namespace anyrig
