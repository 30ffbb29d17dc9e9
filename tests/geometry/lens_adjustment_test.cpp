#include "geometry/lens_adjustment.hpp"

#include <gtest/gtest.h>

#include "geometry/sampler.hpp"

namespace anyrig {
namespace {

std::vector<Lens> lenses() {
  const auto lens = [](LensModel model, std::vector<double> coefficients) {
    return Lens({model, 640, 480, 300, 310, 322, 236, std::move(coefficients)});
  };
  return {lens(LensModel::kPinhole, {}),
          lens(LensModel::kPinhole, {-0.2, 0.05, 1e-3, -2e-3, 0.01}),
          lens(LensModel::kPinhole, {0.3, 0.05, 1e-3, -2e-3, 0.01, 0.5, 0.1, 0.01}),
          lens(LensModel::kKannalaBrandt, {0.02, -0.01, 0.003, 0}),
          lens(LensModel::kUnified, {0.9}),
          lens(LensModel::kUnified, {1.5, -0.1, 0.2, 1e-3, 1e-3}),
          lens(LensModel::kExtendedUnified, {0.6, 1.1}),
          lens(LensModel::kDoubleSphere, {-0.2, 0.6}),
          lens(LensModel::kEquirectangular, {})};
}

TEST(LensAdjustment, DerivativesMatchFiniteDifferences) {
  constexpr double kStep = 1e-6;
  Sampler sampler(1);
  for (const Lens& lens : lenses()) {
    for (const Vec3& direction : {Vec3(0, 0, 1), sampler.direction_ahead(), Vec3(2, -1, 3)}) {
      const auto jacobian = pixel_by_lens_step(lens, direction, *lens.project(direction));
      for (int i = 0; i < 5; ++i) {
        const LensStep step = kStep * LensStep::Unit(i);
        const Vec2 moved =
            *adjusted(lens, step).project(direction) - *adjusted(lens, -step).project(direction);
        EXPECT_LT((jacobian.col(i) - moved / (2 * kStep)).norm(), 1e-4)
            << name_of(lens.intrinsics().model) << ' ' << lens.intrinsics().coefficients.size() << ' ' << i;
      }
    }
  }
}

TEST(LensAdjustment, NoStepMovesNoPixel) {
  const Vec3 direction(0.4, -0.3, 1);
  for (const Lens& lens : lenses()) {
    EXPECT_EQ(adjusted(lens, LensStep::Zero()).project(direction), lens.project(direction));
  }
}

}  // namespace
}  // namespace anyrig
