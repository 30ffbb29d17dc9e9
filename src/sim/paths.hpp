#pragma once

#include <cstdint>
#include <functional>

#include "geometry/trajectory.hpp"

namespace anyrig::sim {

TimeNs to_nanoseconds(double duration_s);

// A smooth curve through the poses. It stands still between equal ones, and before and after the path.
SE3 pose_at(const Trajectory& path, TimeNs time_ns);

// Any motion as a path, from time 0.
Trajectory make_path(double duration_s, const std::function<SE3(double time_s)>& world_from_rig);

// The built-in paths start at time 0, and their y axis points down.

// A car at up to 10 m/s, over gentle hills, that turns within its first 50 m and never meets its own track.
Trajectory drive_path(double length_m, std::uint64_t seed = 1);

// The same car, once around a block and then over the first sixth of that again.
Trajectory loop_path(double length_m, std::uint64_t seed = 1);

// A camera carried around a room in laps of 20 s and about 11 m, each a little different.
Trajectory room_path(double length_m, std::uint64_t seed = 1);

// A walk through both corridors in the same direction, of at most about 85 m.
Trajectory corridors_path(double length_m, std::uint64_t seed = 1);

}  // namespace anyrig::sim
