#include "calibration/lens_choice.hpp"

#include <cmath>

#include <Eigen/LU>

#include "calibration/degree.hpp"

namespace anyrig {
namespace {

std::vector<Vec2> pixel_grid(int width, int height) {
  constexpr int kSide = 16;
  std::vector<Vec2> pixels;
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column)
      pixels.emplace_back((column + 0.5) * width / kSide, (row + 0.5) * height / kSide);
  }
  return pixels;
}

}  // namespace

Lens choose_lens(Intrinsics like, const std::function<std::optional<Vec3>(const Vec2&)>& direction_of) {
  constexpr double kWideRad = 40 * kDegree;
  constexpr double kTooWideRad = 70 * kDegree;
  std::vector<std::pair<double, double>> curve;  // (angle from the axis, radius in focal lengths)
  std::pair<double, double> widest;
  for (const Vec2& pixel : pixel_grid(like.width, like.height)) {
    const std::optional<Vec3> direction = direction_of(pixel);
    if (!direction) continue;
    curve.emplace_back(std::atan2(direction->head<2>().norm(), direction->z()),
                       (pixel - Vec2(like.cx, like.cy)).norm() / like.fx);
    widest = std::max(widest, curve.back());
  }
  // A pinhole's polynomial folds back before it reaches the corners of a lens that is nearer to equidistant.
  const auto [max_angle, max_radius] = widest;
  const bool fisheye =
      max_angle > kTooWideRad || (max_angle > kWideRad && 2 * max_radius < max_angle + std::tan(max_angle));

  Mat3 normal = Mat3::Zero();
  Vec3 sum = Vec3::Zero();
  for (const auto& [angle, radius] : curve) {
    const double x = fisheye ? angle : std::tan(angle);
    const Vec3 powers(x, std::pow(x, 3), std::pow(x, 5));
    normal += powers * powers.transpose();
    sum += powers * radius;
  }
  const Vec3 terms = normal.partialPivLu().solve(sum);
  like.model = fisheye ? LensModel::kKannalaBrandt : LensModel::kPinhole;
  like.fx = like.fy = like.fx * terms[0];
  like.coefficients = {terms[1] / terms[0], terms[2] / terms[0], 0, 0};
  return Lens(std::move(like));
}

Lens choose_lens(const Lens& lens) {
  const Lens chosen =
      choose_lens(lens.intrinsics(), [&](const Vec2& pixel) { return lens.unproject(pixel); });
  return chosen.intrinsics().model == lens.intrinsics().model ? lens : chosen;
}

double lens_difference(const Lens& first, const Lens& second) {
  const std::vector<Vec2> pixels = pixel_grid(first.width(), first.height());
  double sum = 0;
  for (const Vec2& pixel : pixels) {
    const auto direction = first.unproject(pixel);
    const auto moved = direction ? second.project(*direction) : std::nullopt;
    if (moved) sum += (*moved - pixel).squaredNorm();
  }
  return std::sqrt(sum / static_cast<double>(pixels.size())) / first.focal_px();
}

}  // namespace anyrig
