#include "calibration/test_bank.hpp"

#include <random>

#include <gtest/gtest.h>

#include "calibration/lens_choice.hpp"

namespace anyrig {
namespace {

// Pairs with a third of a pixel of noise and a tenth of mismatches, for turns of up to `turn_rad` about each
// axis.
Lens guess(const Lens& lens, double turn_rad) {
  std::mt19937 random(1);
  const auto uniform = [&] { return static_cast<double>(random() % 2001) / 1000 - 1; };
  const auto any_vector = [&] { return Vec3{uniform(), uniform(), uniform()}; };
  const auto any_pixel = [&] {
    return Vec2{(uniform() + 1) * lens.width() / 2, (uniform() + 1) * lens.height() / 2};
  };
  std::vector<ViewPair> pairs(20);
  for (ViewPair& pair : pairs) {
    const SE3 motion{SO3::exp(turn_rad * any_vector()), 0.5 * any_vector()};
    while (pair.first.size() < 150) {
      const Vec2 pixel = any_pixel();
      const auto moved = lens.project(motion * (lens.unproject(pixel).value() * (5 + 3 * uniform())));
      if (!moved || !lens.contains(*moved)) continue;
      pair.first.push_back(pixel);
      pair.second.push_back(pair.first.size() % 10 == 0 ? any_pixel()
                                                        : *moved + 0.5 * any_vector().head<2>());
    }
  }
  return guess_lens(lens.width(), lens.height(), pairs);
}

Lens centred(LensModel model, double focal_px, std::vector<double> coefficients = {}) {
  return Lens({model, 640, 480, focal_px, focal_px, 319.5, 239.5, std::move(coefficients)});
}

TEST(TestBank, FindsWideAndLongFocalLengths) {
  for (const double focal_px : {300.0, 900.0}) {
    const Lens found = guess(centred(LensModel::kPinhole, focal_px), 0.2);
    EXPECT_EQ(found.intrinsics().model, LensModel::kPinhole);
    EXPECT_NEAR(found.focal_px() / focal_px, 1, 0.05);
  }
}

TEST(TestBank, RecognisesAFisheye) {
  const Lens found = guess(centred(LensModel::kKannalaBrandt, 280, {0, 0, 0, 0}), 0.2);
  EXPECT_EQ(found.intrinsics().model, LensModel::kKannalaBrandt);
  EXPECT_NEAR(found.focal_px(), 280, 28);
}

TEST(TestBank, TakesAnOrdinaryLensWhenTheCameraNeverTurns) {
  EXPECT_EQ(guess(centred(LensModel::kPinhole, 900), 0).intrinsics(), guess_lens(640, 480, {}).intrinsics());
}

TEST(LensChoice, ChangesTheModelOnlyWhereTheOtherSuitsBetter) {
  const Lens phone = centred(LensModel::kPinhole, 500, {0.1, -0.1, 0, 0});
  EXPECT_EQ(choose_lens(phone).intrinsics(), phone.intrinsics());
  const Lens bent = centred(LensModel::kPinhole, 400, {-0.28, 0.07, 0, 0});
  EXPECT_EQ(choose_lens(bent).intrinsics().model, LensModel::kKannalaBrandt);
  EXPECT_LT(lens_difference(bent, choose_lens(bent)), 0.002);
  EXPECT_GT(lens_difference(bent, phone), 0.1);
}

}  // namespace
}  // namespace anyrig
