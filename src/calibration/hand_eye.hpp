#pragma once

#include <optional>

#include "geometry/trajectory.hpp"

// How two rigidly joined cameras relate, from their trajectories.
namespace anyrig {

// Cameras that are started by hand differ by up to two seconds.
constexpr TimeNs kMaxClockOffsetNs = 2'500'000'000;

// What to add to the assistant's times for both to turn alike. Their frames and units may differ. Empty if
// the turning never changes, or never agrees.
std::optional<TimeNs> find_clock_offset(const Trajectory& primary, const Trajectory& assistant);

// The next two take trajectories on one clock, and give primary_from_assistant in the primary's unit.

// For trajectories in one frame, whose unit may drift. Empty if their times do not overlap, or they are not
// rigidly joined.
std::optional<SE3> mounting_in_one_map(const Trajectory& primary, const Trajectory& assistant);

// For trajectories that each have a frame and a unit of their own. Turning about one axis hides the offset
// along it, which is then 0. Empty if there is too little turning.
std::optional<SE3> mounting_from_motion(const Trajectory& primary, const Trajectory& assistant);

}  // namespace anyrig
