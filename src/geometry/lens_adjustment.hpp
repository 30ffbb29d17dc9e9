#pragma once

#include "geometry/lens.hpp"

namespace anyrig {

// A small change to any lens: the logarithm of a zoom, a shift of the centre (x, y) in focal lengths, and the
// first two radial coefficients, where the model has them.
using LensStep = Eigen::Matrix<double, 5, 1>;

Lens adjusted(const Lens& lens, const LensStep& step);

// The same field of view with more or fewer pixels.
Lens resized(const Lens& lens, int width, int height);
Lens resized(const Lens& lens, double size);

// How the pixel of a direction moves with the step.
Eigen::Matrix<double, 2, 5> pixel_by_lens_step(const Lens& lens, const Vec3& direction, const Vec2& pixel);

}  // namespace anyrig
