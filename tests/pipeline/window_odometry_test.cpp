#include <gmock/gmock.h>

#include "io/files.hpp"
#include "pipeline/stored.hpp"
#include "pipeline/window_trial.hpp"

namespace anyrig {
namespace {

using testing::Contains;
using testing::HasSubstr;

Trial run(const KnownFootage& footage, const Faults& faults, const WindowOptions& window = {},
          SlamOptions options = {}, bool refine = false) {
  use_window_odometry(std::make_shared<StandIn>(footage, faults), window, options);
  return {footage, footage.rig, options, refine};
}

TEST(WindowOdometry, ClosesALoopAndNeedsEachOfItsSteps) {
  const KnownFootage footage(assisted_drive(sim::loop_path(400, 5), 0.3));
  const Faults faults{.bend_rad = 1 * kDegree, .stretch = 0.06};  // as much drift as on a long loop
  const Trial full = run(footage, faults);
  EXPECT_EQ(full.pieces.at(0).size(), footage.truth.size());
  EXPECT_GE(full.loops, 1);
  EXPECT_LT(full.error.ate_m, 0.003 * full.error.length_m);
  EXPECT_THAT(full.warnings, testing::IsEmpty());
  EXPECT_GT(run(footage, faults, {}, {.odometry_only = true}).error.ate_m, 1.3 * full.error.ate_m);
  EXPECT_GT(run(footage, faults, {.rectifies_scale = false}).error.ate_m, 1.3 * full.error.ate_m);
  EXPECT_GT(run(footage, faults, {.corrects_poses = false}).error.ate_m, 1.3 * full.error.ate_m);
}

TEST(WindowOdometry, OneCameraIsChainedByDepthAndEncodesEachKeyframeOnce) {
  sim::SimulationOptions world = assisted_drive(sim::drive_path(120), 0.3);
  world.rig.pop_back();
  world.cameras.clear();
  const KnownFootage footage(world);
  const auto network = std::make_shared<StandIn>(footage, Faults{}, GeometryNetwork::Habits{8, 3});
  SlamOptions options{.odometry_only = true};
  use_window_odometry(network, {}, options);
  const Trial trial(footage, footage.rig, options, /*refine=*/false);
  EXPECT_EQ(trial.pieces.at(0).size(), footage.truth.size());
  EXPECT_LT(trial.error.ate_m, 1.5);
  EXPECT_EQ(network->encoded, trial.keyframes);
  EXPECT_LT(trial.keyframes, footage.truth.size() * 2 / 3);
}

TEST(WindowOdometry, FindsTheLensAndTheAssistantThatTheNetworkMisjudges) {
  sim::SimulationOptions world = assisted_drive(sim::room_path(8), 0.4);
  world.world = sim::World::kRoom;
  world.rig[1].rig_from_cam = SE3::transX(0.2);
  const KnownFootage footage(world);
  SlamOptions options{.odometry_only = true, .trust = CalibrationTrust::kGuessed};
  use_window_odometry(std::make_shared<StandIn>(footage, Faults{}), {}, options);
  const Trial trial(footage, footage.placeholder(), options, /*refine=*/false);
  EXPECT_EQ(trial.pieces.at(0).size(), footage.truth.size());
  for (const Camera& camera : trial.final_rig)
    EXPECT_NEAR(camera.lens.focal_px() / footage.rig[0].lens.focal_px(), 1, 0.03);
  EXPECT_LT((trial.final_rig[1].rig_from_cam.inverse() * footage.rig[1].rig_from_cam).log().norm(), 0.01);
  EXPECT_LT(trial.error.ate_m, 0.2);
}

TEST(WindowOdometry, ShortensItsWindowsWhenMemoryRunsOut) {
  const KnownFootage footage(assisted_drive(sim::drive_path(60), 0.3));
  const Trial trial = run(footage, {.max_views = 13});
  EXPECT_EQ(trial.pieces.at(0).size(), footage.truth.size());
  EXPECT_LT(trial.error.ate_m, 0.6);
  EXPECT_THAT(trial.warnings, Contains(HasSubstr("shortened from 16 keyframes to 6")));
  EXPECT_THAT([&] { run(footage, {.max_views = 3}); },
              testing::ThrowsMessage<Error>(HasSubstr("--device cpu")));
}

TEST(WindowOdometry, NonsenseIsLostTrackingAndBendsNoPiece) {
  const KnownFootage footage(assisted_drive(sim::drive_path(150), 0.3));
  const auto raves = [](TimeNs time_ns, bool /*is_side_window*/) {
    return time_ns > 8'000'000'000 && time_ns < 9'500'000'000;
  };
  const Trial trial = run(footage, {.raves = raves}, {}, {}, /*refine=*/true);
  std::size_t posed = 0;
  for (const Trajectory& piece : trial.pieces) {
    posed += piece.size();
    for (const TimedPose& pose : piece) EXPECT_FALSE(raves(pose.time_ns, false));
    EXPECT_LT(evaluate(associate(piece, footage.truth, 1)).ate_m, 0.6);
  }
  EXPECT_GT(posed, footage.truth.size() * 3 / 4);
  EXPECT_THAT(trial.warnings, Contains(HasSubstr("did not bear out")));
  EXPECT_THAT(run(footage, {.raves = [](TimeNs, bool) { return true; }}).pieces, testing::IsEmpty());
}

class WindowMap : public InFolder {};

TEST_F(WindowMap, IsDenseOpensAgainAndServesTheSparseOdometry) {
  const KnownFootage footage(assisted_drive(sim::drive_path(50), 0.4));
  SlamOptions options;
  use_window_odometry(std::make_shared<StandIn>(footage, Faults{}), {}, options);
  Slam slam(footage.rig, folder / "window.db", options);
  for (const Image& image : footage.images) slam.add(image);
  const Results results = slam.finish(DenseOptions{footage.replay()});
  EXPECT_EQ(results.scale_source, ScaleSource::kStereo);
  EXPECT_GT(results.cloud.size(), 10 * results.landmarks);
  const Results loaded = load_results(folder / "window.db");
  EXPECT_EQ(loaded.cloud.size(), results.cloud.size());
  EXPECT_LT(evaluate(associate(loaded.pieces.at(0), footage.truth, 1)).ate_m, 0.5);

  Slam later({footage.rig[0]}, folder / "later.db", {.earlier_map = folder / "window.db"});
  for (const Image& image : footage.images) {
    if (image.camera == 0) later.add(image);
  }
  const Results again = later.finish();
  EXPECT_TRUE(again.in_earlier_map);
  EXPECT_LT(evaluate(associate(again.pieces.at(0), footage.truth, 1)).ate_m, 0.5);
}

}  // namespace
}  // namespace anyrig
