#pragma once

#include <functional>
#include <optional>

#include "geometry/lens.hpp"

namespace anyrig {

// The lens with two radial coefficients that best gives each pixel its direction: Kannala-Brandt if that is a
// wide fisheye's, and else a pinhole. `like` has its size, its centre and roughly its focal length.
Lens choose_lens(Intrinsics like, const std::function<std::optional<Vec3>(const Vec2& pixel)>& direction_of);

// The lens itself, if its model suits it.
Lens choose_lens(const Lens& lens);

// How far the second lens moves the first's pixels: the root mean square, in focal lengths.
double lens_difference(const Lens& first, const Lens& second);

}  // namespace anyrig
