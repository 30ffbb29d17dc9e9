#pragma once

#include <optional>
#include <vector>

#include "atlas/ground_patch.hpp"
#include "atlas/sparse_model.hpp"

namespace anyrig {

// The floor or the road. It is fitted in patches along the path, so it may be hilly.
struct Ground {
  Vec3 up;                   // unit
  double camera_height = 0;  // camera 0's median
  double height_spread = 0;  // between the patches' quartiles, as a share of that
  double seen_share = 0;     // of the path
  std::vector<GroundPatch> under_stations;

  void transform(const Similarity& target_from_world);
};

// Without `up`, camera 0 is taken to be held roughly upright. Empty if too few patches agree.
std::optional<Ground> find_ground(const SparseModel& model, const std::optional<Vec3>& up);

}  // namespace anyrig
