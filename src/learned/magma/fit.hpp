#pragma once

#include <optional>
#include <vector>

#include "geometry/similarity.hpp"

namespace anyrig {

// Where a network says that a measured point lies in another frame.
struct PointClaim {
  Vec3 source, target;
  float confidence = 0;
};

struct ClaimFit {
  Similarity target_from_source;
  double agreeing_share = 0;  // of the claims that were heard
};

// The similarity that most of the surer claims agree on to within `tolerance`, in the targets' unit. Claims
// that are not finite are ignored. Empty if there are too few.
std::optional<ClaimFit> fit_claims(std::vector<PointClaim> claims, double tolerance, bool with_scale);

}  // namespace anyrig
