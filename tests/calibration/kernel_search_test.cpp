#include "calibration/kernel_search.hpp"

#include <gtest/gtest.h>

#include "calibration/pair_measurement.hpp"
#include "calibration/scenes.hpp"
#include "sim/random.hpp"

namespace anyrig {
namespace {

TEST(KernelSearch, CalibratesFromOnePairOfImagesUpToADegreeOff) {
  constexpr int kPairs = 8;
  const Rig rig = sim::named_rig("stereo");
  sim::Random random(1);
  Vec3 searched_error = Vec3::Zero();
  Vec3 refined_error = Vec3::Zero();
  for (const Shot& shot : render({.rig = rig, .fps = 1, .noise_grey = 2}, kPairs)) {
    const Vec3 turn_deg{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)};
    const CameraPair pair{rig[0].lens, rig[1].lens, before_turn(rig, 1, turn_deg)[1].rig_from_cam.inverse()};
    Pyramid first;
    Pyramid second;
    first.build(shot[0]);
    second.build(shot[1]);
    const Turn searched = search_turn(pair.second_from_first, Turn::Zero(),
                                      nearest_neighbours(pair, {first, second}, 1000), pair.pixel_rad());
    searched_error += error_deg(searched.head<3>(), turn_deg) / kPairs;
    const PairBelief prior = initial_belief(pair);
    const PairFit fit = PairMeasurement(pair, {first, second}, prior, 1200).search().value();
    refined_error += error_deg(fit.turn().head<3>(), turn_deg) / kPairs;
  }
  EXPECT_PRED2(is_within, searched_error, Vec3(0.05, 0.3, 0.05));
  EXPECT_PRED2(is_within, refined_error, Vec3(0.007, 0.027, 0.012));
}

}  // namespace
}  // namespace anyrig
