#include "geometry/p3p.hpp"

#include "geometry/polynomial.hpp"

namespace anyrig {
namespace {

using Triangle = std::array<Vec3, 3>;

constexpr double kMaxRangeRatio = 1e5;

// Entry i belongs to the side from corner i to the next.
Vec3 squared_sides(const Triangle& t) {
  return {(t[0] - t[1]).squaredNorm(), (t[1] - t[2]).squaredNorm(), (t[2] - t[0]).squaredNorm()};
}

Triangle at_ranges(const Triangle& bearings, const Vec3& ranges) {
  return {ranges[0] * bearings[0], ranges[1] * bearings[1], ranges[2] * bearings[2]};
}

// One Newton step on the three side lengths, which gives back the digits that the quartic loses.
Vec3 polish(const Vec3& ranges, const Vec3& cosines, const Vec3& side_errors) {
  Mat3 jacobian = Mat3::Zero();
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3;
    jacobian(i, i) = 2 * (ranges[i] - cosines[i] * ranges[j]);
    jacobian(i, j) = 2 * (ranges[j] - cosines[i] * ranges[i]);
  }
  const Vec3 step = jacobian.inverse() * side_errors;
  return step.norm() < 0.01 * ranges.minCoeff() ? Vec3(ranges - step) : ranges;
}

Mat3 axes_of(const Triangle& t) {
  Mat3 axes;
  axes.col(0) = (t[1] - t[0]).normalized();
  axes.col(2) = axes.col(0).cross(t[2] - t[0]).normalized();
  axes.col(1) = axes.col(2).cross(axes.col(0));
  return axes;
}

}  // namespace

// Grunert's reduction. With ranges in the ratio 1 : u : v, the law of cosines gives
//   1 + u² - 2 u c₀ = a q(v),   u² + v² - 2 u v c₁ = b q(v),   q(v) = 1 + v² - 2 v c₂,
// where a and b are squared sides over the third. Their difference is linear in u, which leaves a quartic in
// v.
std::vector<SE3> solve_p3p(const Triangle& points, const Triangle& bearings) {
  const Vec3 sides = squared_sides(points);
  const bool spans_a_plane = (points[1] - points[0]).cross(points[2] - points[0]).norm() > 1e-8 * sides.sum();
  if (!spans_a_plane) return {};
  const Vec3 c(bearings[0].dot(bearings[1]), bearings[1].dot(bearings[2]), bearings[2].dot(bearings[0]));
  const double a = sides[0] / sides[2];
  const double b = sides[1] / sides[2];
  const Polynomial q{1, -2 * c[2], 1};
  const Polynomial u_top = Polynomial{-1, 0, 1} + q * (a - b);
  const Polynomial u_bottom{-2 * c[0], 2 * c[1]};
  const Polynomial quartic =
      u_bottom * u_bottom * (Polynomial{1} - q * a) + u_top * (u_top - u_bottom * (2 * c[0]));

  std::vector<SE3> solutions;
  const Mat3 triangle_from_world = axes_of(points).transpose();
  for (const double v : quartic.roots_between(0, kMaxRangeRatio)) {
    Vec3 ranges = std::sqrt(sides[2] / q(v)) * Vec3(1, u_top(v) / u_bottom(v), v);
    if (!ranges.allFinite() || ranges.minCoeff() <= 0) continue;
    ranges = polish(ranges, c, squared_sides(at_ranges(bearings, ranges)) - sides);
    const Triangle seen = at_ranges(bearings, ranges);
    if ((squared_sides(seen) - sides).norm() > 1e-4 * sides.norm()) continue;
    const SO3 rotation(Eigen::Quaterniond(Mat3(axes_of(seen) * triangle_from_world)));
    solutions.emplace_back(rotation, seen[0] - rotation * points[0]);
  }
  return solutions;
}

}  // namespace anyrig
