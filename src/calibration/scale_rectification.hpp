#pragma once

#include <optional>
#include <span>
#include <vector>

#include "geometry/trajectory.hpp"

// CAL²M's scale rectification: two rigidly joined cameras keep their distance, whatever unit their poses have
// drifted to. The poses may come from any estimator, but must share a frame and a clock.
namespace anyrig {

// At a constant twist between the poses on either side. Empty outside the trajectory.
std::optional<SE3> interpolate(std::span<const TimedPose> trajectory, TimeNs time_ns);

// primary_from_assistant at each time of the primary that the assistant's poses bracket.
std::vector<SE3> mountings_of(std::span<const TimedPose> primary, std::span<const TimedPose> assistant);

// The factor on a submap's translations and depths that gives its mountings this mean spacing. Empty if they
// show none.
std::optional<double> rectifying_scale(std::span<const SE3> mountings, double spacing);

}  // namespace anyrig
