#include "optimize/bundle.hpp"

#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "geometry/lens_adjustment.hpp"
#include "geometry/sampler.hpp"
#include "optimize/rays.hpp"
#include "optimize/reduced_system.hpp"

namespace anyrig {
namespace {

constexpr int kPoses = 8;
constexpr BundleOptions kThorough{.max_steps = 30, .min_gain = 1e-6};

// How the true rig differs from what the bundle is told. Lens, clock and mount are those of camera 1.
struct Faults {
  Vec6 internal = Vec6::Zero();
  Vec6 mount = Vec6::Zero();
  double units_per_m = 1;
  double noise_px = 0;
  bool depth = false;
};

// A shaken pair of cameras at the true poses and points. The first two poses fix the frame and the unit.
Bundle world(const Faults& faults = {}) {
  Sampler sampler(1);
  Bundle bundle{.cameras = {{plain_lens()}, {plain_lens()}}};
  std::vector<Vec3> positions(400);
  for (Vec3& position : positions) {
    position = sampler.direction_ahead() * sampler.uniform(4, 12);
    bundle.points.push_back({anchored_at(sampler.vector(0.3), position)});
  }
  const std::array mounts{SE3(), SE3(SO3::exp({0.05, 0.3, 0.1}), Vec3(0.5, 0.1, -0.2))};
  for (int pose = 0; pose < kPoses; ++pose) {
    bundle.poses.push_back({sampler.pose(0.15, 0.5), pose < 2});
    const Vec6 velocity = sampler.pose(0.5, 2).log();
    for (int camera = 0; camera < 2; ++camera) {
      const double delay_s = 0.03 * camera;
      const Vec6 internal = camera * faults.internal;
      const Vec6 change = camera * faults.mount;
      SE3 mount = mounts[camera] * SE3(SO3::exp(change.tail<3>()), change.head<3>());
      mount.translation() *= faults.units_per_m;
      const SE3 cam_from_world =
          (bundle.poses[pose].world_from_rig * SE3::exp(velocity * (delay_s + internal[5])) * mount)
              .inverse();
      const Lens lens = adjusted(plain_lens(), internal.head<5>());
      for (int point = 0; point < std::ssize(positions); ++point) {
        const Vec3 seen = cam_from_world * positions[point];
        const auto pixel = lens.project(seen);
        if (!pixel || !lens.contains(*pixel) || seen.head<2>().norm() > seen.z()) continue;
        Ray ray = ray_through(plain_lens(), *pixel + sampler.vector(faults.noise_px).head<2>());
        ray.inverse_range = static_cast<float>(faults.units_per_m / seen.norm());
        ray.inverse_range_weight = faults.depth ? 200 : 0;
        bundle.measurements.push_back({static_cast<int>(bundle.views.size()), point, ray});
      }
      bundle.views.push_back({pose, mounts[camera], velocity, delay_s, camera});
    }
  }
  return bundle;
}

Bundle disturbed(Bundle bundle) {
  Sampler sampler(2);
  for (Bundle::Pose& pose : bundle.poses) {
    if (!pose.fixed) pose.world_from_rig *= sampler.pose(0.003, 0.02);
  }
  for (Bundle::Point& point : bundle.points) point.point.inverse_distance *= sampler.uniform(0.9, 1.1);
  return bundle;
}

double worst_pose_error(const Bundle& bundle) {
  const Bundle truth = world();
  double worst = 0;
  for (int i = 0; i < kPoses; ++i) {
    worst = std::max(worst, gap_between(bundle.poses[i].world_from_rig, truth.poses[i].world_from_rig));
  }
  return worst;
}

void free_everything(Bundle& bundle) {
  bundle.cameras[1].internal.prior_sigma.setOnes();
  bundle.cameras[1].mount.prior_sigma.setOnes();
}

ReducedSystem system_of(Bundle bundle) {
  std::vector<RobustWeights> weights(bundle.measurements.size());
  return reduce(bundle, BundleLayout(bundle), std::array{plain_lens(), plain_lens()}, {}, weights);
}

TEST(ReducedSystem, HasTheGradientOfItsCost) {
  Bundle bundle = disturbed(world({.noise_px = 1, .depth = true}));
  free_everything(bundle);
  bundle.prior_units_per_m = 1.1;
  bundle.unit.prior_sigma[0] = 1;
  bundle.links.push_back(
      {3, 2, bundle.poses[3].world_from_rig.inverse() * bundle.poses[2].world_from_rig * SE3::transX(0.1),
       1e4 * Mat6::Identity()});
  // Points that cannot move leave the other derivatives as they are when they are eliminated.
  const PointPrior rigid = 1e12 * PointPrior::Identity();
  std::vector<PointPrior> priors(bundle.points.size());
  for (std::size_t i = 0; i < priors.size(); ++i) {
    const AnchoredPoint& point = bundle.points[i].point;
    Eigen::Vector4d h;
    h << point.direction, point.inverse_distance;
    priors[i] = rigid - rigid * h * h.transpose() / h.squaredNorm();
    bundle.points[i].prior = &priors[i];
  }

  const BundleLayout layout(bundle);
  const Eigen::VectorXd gradient = system_of(bundle).gradient;
  const auto check = [&](int block, int axis, const std::function<void(Bundle&, const Vec6&)>& move) {
    constexpr double kStep = 1e-4;
    std::array ends{bundle, bundle};
    move(ends[0], -kStep * Vec6::Unit(axis));
    move(ends[1], kStep * Vec6::Unit(axis));
    const double slope = (system_of(ends[1]).cost - system_of(ends[0]).cost) / (2 * kStep);
    EXPECT_NEAR(2 * gradient[6 * block + axis], slope, 5e-3 * std::abs(slope) + 5) << block << ' ' << axis;
  };
  const BundleLayout::ViewBlocks blocks = layout.blocks_of(1);
  check(blocks.unit, 0, [](Bundle& b, const Vec6& step) { b.unit.change += step; });
  check(blocks.internal, 5, [](Bundle& b, const Vec6& step) { b.cameras[1].internal.change += step; });
  for (int axis = 0; axis < 6; ++axis) {
    check(blocks.mount, axis, [](Bundle& b, const Vec6& step) { b.cameras[1].mount.change += step; });
    for (const int pose : {2, 3}) {
      check(layout.pose_block(pose), axis, [&](Bundle& b, const Vec6& step) {
        b.poses[pose].world_from_rig = apply_step(b.poses[pose].world_from_rig, step);
      });
    }
  }
}

TEST(Adjust, RecoversTheWorld) {
  Bundle bundle = disturbed(world());
  ASSERT_GT(worst_pose_error(bundle), 0.02);
  EXPECT_LT(adjust(bundle, kThorough), 1e-3);
  EXPECT_LT(worst_pose_error(bundle), 1e-5);
  EXPECT_LT((bundle.points[0].point.position() - world().points[0].point.position()).norm(), 1e-3);
}

TEST(Adjust, ShrugsOffMistakesAndReportsThem) {
  Bundle bundle = disturbed(world({.noise_px = 0.5}));
  Sampler sampler(3);
  for (std::size_t i = 0; i < bundle.measurements.size(); i += 10) {
    bundle.measurements[i].ray =
        ray_through(plain_lens(), {sampler.uniform(0, 640), sampler.uniform(0, 480)});
  }
  adjust(bundle, kThorough);
  EXPECT_LT(worst_pose_error(bundle), 0.005);
  int misjudged = 0;
  for (std::size_t i = 0; i < bundle.measurements.size(); ++i) {
    misjudged += (bundle.measurements[i].error > 4) != (i % 10 == 0) ? 1 : 0;
  }
  EXPECT_LT(misjudged, bundle.measurements.size() / 200);
}

TEST(Adjust, RecoversLensClockAndMountTogether) {
  Faults faults{.internal = Vec6(0.02, 0.01, -0.01, -0.05, 0.02, 0.008),
                .mount = Vec6(0.02, -0.01, 0.03, 0.01, -0.005, 0.008)};
  for (const double noise_px : {0.0, 1.0}) {
    faults.noise_px = noise_px;
    Bundle bundle = disturbed(world(faults));
    free_everything(bundle);
    adjust(bundle, kThorough);
    const Bundle::Camera& camera = bundle.cameras[1];
    for (int i = 0; i < 6; ++i) {
      const double sigmas = 0.02 + 3 * noise_px;
      EXPECT_NEAR(camera.internal.change[i], faults.internal[i], sigmas * camera.internal.sigma[i]) << i;
      EXPECT_NEAR(camera.mount.change[i], faults.mount[i], sigmas * camera.mount.sigma[i]) << i;
    }
    EXPECT_LT(camera.internal.sigma[5], 5e-4);
    EXPECT_LT(camera.mount.sigma.maxCoeff(), 5e-3);
  }
}

TEST(Adjust, RecoversTheMetreFromTheRigOrFromDepth) {
  for (const bool depth : {false, true}) {
    Bundle bundle = disturbed(world({.units_per_m = 1.1, .depth = depth}));
    if (depth) std::erase_if(bundle.measurements, [](const auto& seen) { return seen.view % 2 == 1; });
    bundle.unit.prior_sigma[0] = 1;
    adjust(bundle, kThorough);
    EXPECT_NEAR(bundle.units_per_m(), 1.1, 1e-4);
  }
}

TEST(Adjust, HoldsASharedNumberWithoutASigmaWhereItIs) {
  Bundle bundle = world({.mount = Vec6(0.02, 0, 0, 0.01, 0, 0)});
  SharedBlock& mount = bundle.cameras[1].mount;
  mount = {.prior_sigma = Vec6(0, 0, 0, 1, 1, 1), .change = 0.02 * Vec6::Unit(0)};
  adjust(bundle, kThorough);
  EXPECT_EQ(mount.change.head<3>(), Vec3(0.02, 0, 0));
  EXPECT_NEAR(mount.change[3], 0.01, 1e-5);
  EXPECT_EQ(mount.sigma[0], 0);
}

TEST(Adjust, LinksShareOutTheirDisagreementByInformation) {
  const SE3 start(SO3::exp({0.3, -1, 0.5}), Vec3(1, 2, 3));
  Bundle bundle{.poses = {{start, true}, {start}, {start}},
                .links = {{0, 1, SE3::transZ(1), Mat6::Identity()},
                          {0, 1, SE3::transZ(2), 3 * Mat6::Identity()},
                          {2, 1, SE3::rotY(0.4), Mat6::Identity()}}};
  adjust(bundle, kThorough);
  EXPECT_LT(gap_between(bundle.poses[1].world_from_rig, start * SE3::transZ(1.75)), 1e-4);
  EXPECT_LT(gap_between(bundle.poses[2].world_from_rig, start * SE3::transZ(1.75) * SE3::rotY(-0.4)), 1e-4);
}

TEST(Adjust, PriorsStandInForTheRaysOfFixedPoses) {
  Bundle bundle = world();
  std::vector<PointPrior> priors(bundle.points.size(), PointPrior::Zero());
  std::erase_if(bundle.measurements, [&](const Bundle::Measurement& seen) {
    const Bundle::View& view = bundle.views[seen.view];
    if (view.pose >= 2) return false;
    priors[seen.point] += ray_prior(seen.ray, bundle.viewpoint(view), bundle.points[seen.point].point);
    bundle.points[seen.point].prior = &priors[seen.point];
    return true;
  });
  bundle = disturbed(bundle);
  adjust(bundle, kThorough);
  EXPECT_LT(worst_pose_error(bundle), 1e-4);
}

TEST(Adjust, ADistancePriorPlacesAPointThatIsSeenOnce) {
  const PointPrior prior = distance_prior({.inverse_distance = 0.25}, 0.01);
  Bundle bundle{.poses = {{SE3(), true}},
                .views = {{}},
                .points = {{{.inverse_distance = 0.1}, &prior}},
                .measurements = {{0, 0, ray_through(plain_lens(), {320.5, 239.5})}}};
  adjust(bundle, kThorough);
  EXPECT_LT((bundle.points[0].point.position() - Vec3(0.01, 0, 4)).norm(), 1e-3);
  EXPECT_NEAR(bundle.points[0].inverse_distance_sigma, 0.01, 1e-4);
}

TEST(Adjust, GivesTheSameBitsOnAnyThreadCount) {
  const auto solve_on = [](int threads) {
    Bundle bundle = disturbed(world({.noise_px = 1}));
    free_everything(bundle);
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    const double cost = tbb::task_arena(threads).execute([&] { return adjust(bundle, {}); });
    return std::pair(cost, bundle.poses.back().world_from_rig.params().eval());
  };
  EXPECT_TRUE(solve_on(1) == solve_on(3));
}

}  // namespace
}  // namespace anyrig
