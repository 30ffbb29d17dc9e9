#pragma once

#include <optional>
#include <span>
#include <vector>

#include "geometry/similarity.hpp"
#include "geometry/trajectory.hpp"

namespace anyrig {

constexpr TimeNs kMaxPairGapNs = 10'000'000;

// Two trajectories of equal length, whose poses belong together one by one.
struct PosePairs {
  Trajectory estimate;
  Trajectory truth;
};

// Pairs each pose of the shorter trajectory with the other's nearest in time, if that is near enough.
PosePairs associate(const Trajectory& estimate, const Trajectory& truth, TimeNs max_gap_ns = kMaxPairGapNs);

// Umeyama's least-squares target_from_source, for at least one pair of points. The scale stays 1 unless it is
// asked for and both sets have some extent.
Similarity align(std::span<const Vec3> source, std::span<const Vec3> target, bool with_scale);

// KITTI's mean error over stretches of 100, 200, ... 800 m, starting at every tenth pose.
struct Drift {
  double translation_pct = 0;
  double rotation_deg_per_100m = 0;
};

struct TrajectoryError {
  Similarity truth_from_estimate;
  std::vector<double> errors_m;  // of each pair's position, after alignment
  double ate_m = 0;              // their root mean square
  double length_m = 0;           // of the true path
  std::optional<Drift> drift;    // empty for a path of 100 m or less
};

// Throws Error for fewer than three pairs.
TrajectoryError evaluate(const PosePairs& pairs, bool with_scale = false);

}  // namespace anyrig
