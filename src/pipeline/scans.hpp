#pragma once

#include <vector>

#include "atlas/ground.hpp"
#include "atlas/occupancy.hpp"

namespace anyrig {

// The rays from each image to its landmarks.
std::vector<Scan> landmark_scans(const SparseModel& model, const Ground& ground);

}  // namespace anyrig
