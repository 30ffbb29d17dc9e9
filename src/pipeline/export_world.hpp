#pragma once

#include <optional>
#include <string>
#include <vector>

#include "atlas/ground.hpp"

namespace anyrig {

struct WorldRequest {
  bool is_metric = false;  // the run's world is in metres already
  bool level = false;
  bool needs_ground = false;
  std::optional<Vec3> up;  // unit
  std::optional<double> camera_height_m;
};

// The frame and unit that all files of an export share.
struct ExportWorld {
  Similarity export_from_run;
  std::optional<Ground> ground;    // in the export's world
  std::vector<std::string> notes;  // what was found and done
};

// A levelled world has z up, its origin on the ground beneath the first keyframe, and x where that looks.
// Throws Error if the request depends on a ground that cannot be found.
ExportWorld choose_world(const SparseModel& model, const WorldRequest& request);

}  // namespace anyrig
