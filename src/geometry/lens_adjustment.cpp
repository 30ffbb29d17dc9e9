#include "geometry/lens_adjustment.hpp"

#include <algorithm>
#include <cmath>

namespace anyrig {

Lens adjusted(const Lens& lens, const LensStep& step) {
  Intrinsics intrinsics = lens.intrinsics();
  intrinsics.cx += intrinsics.fx * step[1];
  intrinsics.cy += intrinsics.fy * step[2];
  intrinsics.fx *= std::exp(step[0]);
  intrinsics.fy *= std::exp(step[0]);
  const LensModel model = intrinsics.model;
  if (model == LensModel::kPinhole || model == LensModel::kKannalaBrandt || model == LensModel::kUnified) {
    std::vector<double>& coefficients = intrinsics.coefficients;
    const std::size_t first = model == LensModel::kUnified ? 1 : 0;
    coefficients.resize(std::max(coefficients.size(), first + 4));
    coefficients[first] += step[3];
    coefficients[first + 1] += step[4];
  }
  return Lens(std::move(intrinsics));
}

Lens resized(const Lens& lens, int width, int height) {
  const auto resize = [](int new_pixels, int& pixels, double& focal_px, double& centre_px) {
    const double factor = static_cast<double>(new_pixels) / pixels;
    pixels = new_pixels;
    focal_px *= factor;
    centre_px = (centre_px + 0.5) * factor - 0.5;
  };
  Intrinsics intrinsics = lens.intrinsics();
  resize(width, intrinsics.width, intrinsics.fx, intrinsics.cx);
  resize(height, intrinsics.height, intrinsics.fy, intrinsics.cy);
  return Lens(std::move(intrinsics));
}

Lens resized(const Lens& lens, double size) {
  return resized(lens, static_cast<int>(std::lround(lens.width() * size)),
                 static_cast<int>(std::lround(lens.height() * size)));
}

Eigen::Matrix<double, 2, 5> pixel_by_lens_step(const Lens& lens, const Vec3& direction, const Vec2& pixel) {
  const Intrinsics& intrinsics = lens.intrinsics();
  Vec2 undistorted = Vec2::Zero();
  if (intrinsics.model == LensModel::kPinhole) {
    undistorted = direction.head<2>() / direction.z();
  } else if (intrinsics.model == LensModel::kUnified) {
    undistorted = direction.head<2>() / (direction.z() + intrinsics.coefficients[0] * direction.norm());
  } else if (intrinsics.model == LensModel::kKannalaBrandt) {
    undistorted = direction.head<2>().normalized() * std::atan2(direction.head<2>().norm(), direction.z());
  }
  const Vec2 focal(intrinsics.fx, intrinsics.fy);
  const double r2 = undistorted.squaredNorm();
  const std::vector<double>& k = intrinsics.coefficients;
  const double denominator =
      k.size() == 8 ? 1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])) : 1;  // of the rational pinhole
  const Vec2 radial = focal.cwiseProduct(undistorted) * (r2 / denominator);
  Eigen::Matrix<double, 2, 5> jacobian;
  jacobian << pixel - Vec2(intrinsics.cx, intrinsics.cy), Mat2(focal.asDiagonal()), radial, radial * r2;
  return jacobian;
}

}  // namespace anyrig
