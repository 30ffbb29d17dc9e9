#pragma once

#include <span>
#include <vector>

#include "calibration/camera_pair.hpp"

// TESO's single-pair calibration (Moravec, Šára and Sugimoto, CVPR 2026). It needs no good first guess and
// commits to no matches, so it finds a pair again after a knock.
namespace anyrig {

// Unit bearings that may show the same point. Most do not.
struct Candidate {
  Vec3 first, second;
};

// Pairs each of about `corners` corners per image with its five nearest descriptors in the other image.
std::vector<Candidate> nearest_neighbours(const CameraPair& pair, const ImagePair& images, int corners);

// The turn, within a few degrees of `start`, that maximises the sum of exp(-offset² / 2σ²) over the
// candidates' epipolar offsets. Differential evolution runs once for each σ, from a degree down to
// `finest_rad`.
Turn search_turn(const SE3& second_from_first, Turn start, std::span<const Candidate> candidates,
                 double finest_rad);

}  // namespace anyrig
