#pragma once

#include <optional>
#include <span>

#include "vision/patch.hpp"

namespace anyrig {

// Follows `pixel` from one image to another by Lucas-Kanade on 8 x 8 windows, from level `coarsest` down to
// `finest`. `guess` says where it is expected and how its surroundings are warped. Brightness and contrast
// may differ.
std::optional<Vec2f> follow(const Pyramid& from, const Vec2f& pixel, const Pyramid& to,
                            const Placement& guess, int coarsest, int finest);

// Where the patch, under `warp`, best matches among the candidate pixels, which need be no closer than
// search_spacing_px(). Empty if the best is poor, or another place is nearly as good.
std::optional<Vec2f> search_patch(const Patch& patch, const Mat2f& warp, const Pyramid& pyramid,
                                  std::span<const Vec2f> candidates);

float search_spacing_px(const Mat2f& warp, const Pyramid& pyramid);

}  // namespace anyrig
