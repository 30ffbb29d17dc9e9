#pragma once

#include <string>
#include <string_view>

#include "geometry/trajectory_error.hpp"

namespace anyrig {

// An SVG picture of both paths from above, and of the error over time. The texts may hold any bytes.
std::string plot_error(const PosePairs& pairs, const TrajectoryError& error, std::string_view estimate_name,
                       std::string_view truth_name);

}  // namespace anyrig
