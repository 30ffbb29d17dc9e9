#pragma once

#include <vector>

#include "atlas/ground.hpp"
#include "atlas/occupancy.hpp"

namespace anyrig {

struct Map;

// The rays from each image to its landmarks, and to a sample of its depth if the map has any. The model and
// the ground are in the export's world.
std::vector<Scan> scans_of(const Map& map, const Similarity& export_from_run, const SparseModel& model,
                           const Ground& ground);

}  // namespace anyrig
