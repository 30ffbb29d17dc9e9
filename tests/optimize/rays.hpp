#pragma once

#include "geometry/lens.hpp"
#include "optimize/residual.hpp"

namespace anyrig {

inline Lens plain_lens() { return Lens({LensModel::kPinhole, 640, 480, 400, 400, 319.5, 239.5}); }

// A ray whose standard deviation is one pixel.
inline Ray ray_through(const Lens& lens, const Vec2& pixel) {
  return {lens.project_jacobian(*lens.unproject(pixel)).cast<float>()};
}

inline AnchoredPoint anchored_at(const Vec3& anchor, const Vec3& position) {
  return {anchor, (position - anchor).normalized(), 1 / (position - anchor).norm()};
}

inline double gap_between(const SE3& a, const SE3& b) { return (a.inverse() * b).log().norm(); }

}  // namespace anyrig
