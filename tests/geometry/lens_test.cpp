#include "geometry/lens.hpp"

#include <numbers>
#include <random>

#include <gtest/gtest.h>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

using enum LensModel;
constexpr double kPi = std::numbers::pi;

struct Example {
  const char* name;
  Intrinsics intrinsics;
  double max_angle_deg;  // where the model stops being one-to-one
  bool fills_image;
};

std::vector<Example> examples() {
  return {
      {"Rectified", {kPinhole, 1241, 376, 718.9, 718.9, 607.2, 185.2, {0, 0, 0, 0}}, 90, true},
      {"Euroc", {kPinhole, 752, 480, 458.7, 457.3, 367.2, 248.4, {-0.2834, 0.074, 1.9e-4, 2e-5}}, 90, true},
      {"Tum",
       {kPinhole, 640, 480, 517.3, 516.5, 318.6, 255.3, {0.262, -0.953, -0.005, 0.003, 1.16}},
       90,
       true},
      {"Barrel", {kPinhole, 800, 1200, 2335.5, 2335.5, 400, 600, {-0.7064, 0, 0, 0}}, 34.5, true},
      {"Folding", {kPinhole, 1280, 960, 833, 832, 580, 472, {-0.367, 0.156, 2e-4, 6e-4, -0.0336}}, 55, false},
      {"Rational",
       {kPinhole, 1280, 720, 610, 609, 640, 365, {0.5, -2.6, 5e-4, -2e-4, 1.5, 0.4, -2.4, 1.4}},
       89.8,
       true},
      {"TumVi",
       {kKannalaBrandt, 512, 512, 191, 191, 254.9, 256.9, {0.0035, 7e-4, -0.00205, 2e-4}},
       180,
       true},
      {"FoldingFisheye",
       {kKannalaBrandt, 1280, 960, 835, 836, 693, 534, {-0.088, -0.016, 0.0135, -0.016}},
       69.8,
       false},
      {"Kitti360",
       {kUnified, 1400, 1400, 1336, 1336, 717, 706, {2.213, 0.017, 1.655, 4e-4, 4e-4}},
       116.9,
       false},
      {"SteepOmni",
       {kUnified, 1280, 800, 1483, 1482, 640, 385, {3.021, -0.008, 6.163, -0.0014, 3e-4}},
       109.3,
       false},
      {"Mirror", {kUnified, 640, 480, 300, 300, 320, 240, {0.8}}, 143.1, true},
      {"Eucm", {kExtendedUnified, 752, 480, 460.8, 459.4, 365.9, 249.3, {0.59, 1.127}}, 135.8, true},
      {"DoubleSphere", {kDoubleSphere, 752, 480, 349.8, 348.7, 365.9, 249.3, {-0.241, 0.567}}, 130.8, true},
      {"Panorama", {kEquirectangular, 2000, 1000, 1000 / kPi, 1000 / kPi, 999.5, 499.5}, 180, true},
  };
}

Vec3 direction_at(double angle_deg, double azimuth_rad) {
  const double angle = angle_deg * kPi / 180;
  return {std::sin(angle) * std::cos(azimuth_rad), std::sin(angle) * std::sin(azimuth_rad), std::cos(angle)};
}

class EveryLens : public testing::TestWithParam<Example> {
 protected:
  Vec3 direction_between(double min_deg, double max_deg) {
    const double angle_deg = uniform(min_deg, max_deg);
    return uniform(0.1, 30) * direction_at(angle_deg, uniform(0, 2 * kPi));
  }
  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random); }

  Lens lens{GetParam().intrinsics};
  std::mt19937 random{1};
};

TEST_P(EveryLens, RecoversEveryDirectionThatItProjects) {
  for (int i = 0; i < 3000; ++i) {
    const Vec3 direction = direction_between(0, std::min(GetParam().max_angle_deg - 0.5, 179.0));
    const auto pixel = lens.project(direction);
    ASSERT_TRUE(pixel) << direction.normalized().transpose();
    if (!lens.contains(*pixel, -1e5)) continue;
    const auto bearing = lens.unproject(*pixel);
    ASSERT_TRUE(bearing) << pixel->transpose();
    ASSERT_LT((*bearing - direction.normalized()).norm(), 1e-9) << pixel->transpose();
  }
}

TEST_P(EveryLens, RefusesDirectionsPastTheFold) {
  EXPECT_FALSE(lens.project(Vec3::Zero()));
  EXPECT_FALSE(lens.project(Vec3::Constant(NAN)));
  EXPECT_FALSE(lens.unproject(Vec2::Constant(NAN)));
  if (GetParam().max_angle_deg == 180) return;
  for (int i = 0; i < 300; ++i)
    ASSERT_FALSE(lens.project(direction_between(GetParam().max_angle_deg + 0.5, 180)));
}

TEST_P(EveryLens, RecoversEveryPixelThatItUnprojects) {
  int reached = 0;
  for (int i = 0; i < 3000; ++i) {
    const double x = uniform(0, lens.width() - 1);
    const Vec2 pixel(x, uniform(0, lens.height() - 1));
    const auto bearing = lens.unproject(pixel);
    if (!bearing) continue;
    ++reached;
    ASSERT_NEAR(bearing->norm(), 1, 1e-12);
    ASSERT_LT((lens.project(*bearing).value() - pixel).norm(), 1e-7) << pixel.transpose();
  }
  EXPECT_EQ(reached == 3000, GetParam().fills_image) << reached;
  EXPECT_GT(reached, 2000);
}

TEST_P(EveryLens, JacobianMatchesFiniteDifferences) {
  for (int i = 0; i < 200; ++i) {
    const Vec3 direction = i == 0 ? Vec3(0, 0, 2) : direction_between(0, GetParam().max_angle_deg - 5);
    const Mat23 jacobian = lens.project_jacobian(direction);
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3 step = 1e-6 * direction.norm() * Vec3::Unit(axis);
      const Vec2 change = lens.project(direction + step).value() - lens.project(direction - step).value();
      ASSERT_LT((change / (2 * step.norm()) - jacobian.col(axis)).norm(), 1e-6 * jacobian.norm());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Lens, EveryLens, testing::ValuesIn(examples()),
                         [](const auto& info) { return info.param.name; });

Lens unit_lens(LensModel model, std::vector<double> coefficients) {
  return Lens({model, 100, 100, 100, 200, 10, 20, std::move(coefficients)});
}

void expect_plane_point(const Lens& lens, const Vec3& direction, double x, double y) {
  const Vec2 pixel = lens.project(direction).value();
  EXPECT_NEAR(pixel.x(), 100 * x + 10, 1e-9);
  EXPECT_NEAR(pixel.y(), 200 * y + 20, 1e-9);
}

TEST(Lens, MatchesThePublishedFormulas) {
  expect_plane_point(unit_lens(kPinhole, {}), {1, 2, 4}, 0.25, 0.5);
  const double gain = (1 + 0.1 / 4 + 0.2 / 16 + 0.3 / 64) / (1 + 0.04 / 4 + 0.05 / 16 + 0.06 / 64);
  expect_plane_point(unit_lens(kPinhole, {0.1, 0.2, 0.01, 0.02, 0.3, 0.04, 0.05, 0.06}), {0.3, 0.4, 1},
                     0.3 * gain + 2 * 0.01 * 0.12 + 0.02 * (0.25 + 0.18),
                     0.4 * gain + 0.01 * (0.25 + 0.32) + 2 * 0.02 * 0.12);
  expect_plane_point(unit_lens(kKannalaBrandt, {0.1, 0.01, 0.002, 0.0003}), {0, std::sin(2), std::cos(2)}, 0,
                     2 + 0.8 + 0.32 + 0.256 + 0.1536);
  expect_plane_point(unit_lens(kUnified, {1}), {4, 0, -3}, 2, 0);
  expect_plane_point(unit_lens(kExtendedUnified, {0.6, 4}), {2, 0, 3}, 2 / 4.2, 0);
  expect_plane_point(unit_lens(kDoubleSphere, {-0.2, 0.6}), {3, 0, 4}, 3 / (0.6 * std::sqrt(18) + 1.2), 0);
  expect_plane_point(unit_lens(kEquirectangular, {}), {-1, std::sqrt(2), -1}, -0.75 * kPi, kPi / 4);
}

TEST(Lens, FocalLengthIsPixelsPerRadian) {
  EXPECT_DOUBLE_EQ(unit_lens(kPinhole, {}).focal_px(), 150);
  EXPECT_DOUBLE_EQ(unit_lens(kUnified, {2}).focal_px(), 50);
  EXPECT_DOUBLE_EQ(unit_lens(kDoubleSphere, {-0.25, 0.6}).focal_px(), 200);
}

TEST(Lens, RefusesImpossibleNumbers) {
  EXPECT_THROW(Lens({kPinhole, 0, 100, 100, 100, 50, 50}), Error);
  EXPECT_THROW(Lens({kPinhole, 100, 100, -100, 100, 50, 50}), Error);
  EXPECT_THROW(Lens({kPinhole, 100, 100, 100, 100, NAN, 50}), Error);
  EXPECT_THROW(unit_lens(kPinhole, {0.1, 0.2, 0.3}), Error);
  EXPECT_THROW(unit_lens(kKannalaBrandt, {0, 0, 0, NAN}), Error);
  EXPECT_THROW(unit_lens(kUnified, {}), Error);
  EXPECT_THROW(unit_lens(kExtendedUnified, {1.5, 1}), Error);
  EXPECT_THROW(unit_lens(kDoubleSphere, {-2, 0.5}), Error);
  EXPECT_THROW(unit_lens(static_cast<LensModel>(99), {}), Error);
}

}  // namespace
}  // namespace anyrig
