#include "dense/stereo.hpp"

#include <opencv2/core.hpp>

#include "geometry/statistics.hpp"
#include "sim/simulation.hpp"
#include "vision/every_target.hpp"

namespace anyrig {
namespace {

struct Score {
  double known_share = 0;
  double median_error = 0;  // relative
};

// Matches camera 0's first image against the others of the first frames.
Score match(const Rig& rig, int frames) {
  sim::Simulation simulation({.world = sim::World::kRoom,
                              .rig = rig,
                              .path = sim::room_path(3),
                              .fps = 4,
                              .depth = true,
                              .noise_grey = 1});
  const Resampler resampler(rig[0].lens);
  std::vector<Shot> shots(frames * rig.size());
  std::vector<const Shot*> nearby;
  cv::Mat1f true_depth_m;
  for (Shot& shot : shots) {
    const Image image = simulation.next().value();
    if (nearby.empty()) true_depth_m = image.depth_m();
    shot.keyframe = nearby.size() / rig.size();
    shot.camera = image.camera;
    shot.world_from_cam = simulation.truth()[shot.keyframe].world_from_rig * rig[image.camera].rig_from_cam;
    shot.fine = resampler.picture(image.pixels());
    shot.coarse = {halved(shot.fine.grid), halved(shot.fine.grey)};
    nearby.push_back(&shot);
  }

  const Grid& grid = shots[0].coarse.grid;
  cv::Mat1f truth = cv::Mat1f::zeros(grid.height, grid.width);
  for (int cell = 0; cell < grid.width * grid.height; ++cell) {
    const Vec3f bearing = bearing_of(grid, cell % grid.width, cell / grid.width);
    const auto pixel = rig[0].lens.project(bearing.cast<double>());
    if (!pixel || !rig[0].lens.contains(*pixel) || bearing.z() < 0.1) continue;
    truth(cell) = bearing.z() / true_depth_m(cvRound(pixel->y()), cvRound(pixel->x()));
    if (cell % 97 == 0) shots[0].guides.push_back({bearing, truth(cell)});
  }

  const DepthMap depth = match_depth(shots[0], nearby);
  std::vector<double> errors;
  for (int cell = 0; cell < grid.width * grid.height; ++cell) {
    if (truth(cell) > 0 && depth.confidences(cell) > 0)
      errors.push_back(std::abs(truth(cell) / depth.inverse_range(cell) - 1));
  }
  return {static_cast<double>(errors.size()) / cv::countNonZero(truth), errors.empty() ? 1 : median(errors)};
}

class Stereo : public OnEveryTarget {};
INSTANTIATE_TEST_SUITE_P(, Stereo, OnEveryTarget::targets(), OnEveryTarget::name);

TEST_P(Stereo, MatchesOneCameraAcrossKeyframes) {
  const Score score = match({sim::named_rig("handheld", 0.5)[0]}, 4);
  EXPECT_GT(score.known_share, 0.5);
  EXPECT_LT(score.median_error, 0.01);
}

TEST_P(Stereo, MatchesAPairOfFisheyes) {
  const Lens lens({LensModel::kKannalaBrandt, 400, 400, 130, 130, 199.5, 199.5, {0.01, 0, 0, 0}});
  const Score score = match({{lens, SE3()}, {lens, SE3::transX(0.5) * SE3::rotY(0.2)}}, 1);
  EXPECT_GT(score.known_share, 0.3);
  EXPECT_LT(score.median_error, 0.015);
}

TEST(StereoAlone, KnowsNothingWithoutParallax) {
  const Lens lens = sim::named_rig("handheld", 0.5)[0].lens;
  EXPECT_EQ(match({{lens, SE3()}, {lens, SE3::transX(0.001)}}, 1).known_share, 0);
}

}  // namespace
}  // namespace anyrig
