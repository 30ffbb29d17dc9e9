#include "optimize/pose_fit.hpp"

#include <gtest/gtest.h>

#include "geometry/sampler.hpp"
#include "optimize/rays.hpp"

namespace anyrig {
namespace {

Eigen::Vector3d values_of(const Residual& residual) {
  return {residual.bearing[0].value, residual.bearing[1].value, residual.range.value};
}

TEST(Residual, DerivativesMatchFiniteDifferences) {
  constexpr double kStep = 1e-6;
  Sampler sampler(1);
  for (int trial = 0; trial < 20; ++trial) {
    const SE3 world_from_rig = sampler.pose(1, 3);
    const SE3 rig_from_cam = sampler.pose(1, 0.5);
    const SE3 world_from_cam = world_from_rig * rig_from_cam;
    AnchoredPoint point = anchored_at(sampler.vector(1), world_from_cam * (20 * sampler.direction_ahead()));
    if (trial % 4 == 0) point.inverse_distance = 0;
    const Ray ray{ray_through(plain_lens(), {300, 200}).whitening, 0.1F, 50};

    // By the pose (6), the direction (3), the inverse distance and the unit.
    using Step = Eigen::Matrix<double, 11, 1>;
    const auto residual_after = [&](const Step& step) {
      const Viewpoint viewpoint(apply_step(world_from_rig, step.head<6>()) * rig_from_cam, 1.3 + step[10]);
      return residual_of(
          ray, viewpoint,
          {point.anchor, point.direction + step.segment<3>(6), point.inverse_distance + step[9]});
    };
    const Residual residual = residual_after(Step::Zero());
    const std::array terms{residual.bearing[0], residual.bearing[1], residual.range};
    for (int column = 0; column < Step::SizeAtCompileTime; ++column) {
      const Step step = kStep * Step::Unit(column);
      const Vec3 slopes = (values_of(residual_after(step)) - values_of(residual_after(-step))) / (2 * kStep);
      for (int row = 0; row < 3; ++row) {
        const ErrorTerm& term = terms[row];
        Step jacobian;
        jacobian << term.by_pose(point, world_from_rig.translation()), term.by_sight,
            term.by_inverse_distance, term.by_units_per_m;
        EXPECT_NEAR(jacobian[column], slopes[row], 1e-4) << row << ' ' << column;
      }
    }
  }
}

TEST(Residual, CountsPixelsAndRefusesWhatIsBehind) {
  const Ray ray = ray_through(plain_lens(), {322.5, 235.5});
  EXPECT_NEAR(residual_of(ray, Viewpoint(SE3()), {}).bearing_chi2(), 25, 0.01);
  EXPECT_EQ(residual_of(ray, Viewpoint(SE3()), {.direction = -ray.bearing()}).bearing[0].value,
            kBehindCameraError);
}

// Three cameras that look different ways, with a pixel of noise. The points are anchored a metre away.
class FitPose : public testing::Test {
 protected:
  FitPose() {
    for (int i = 0; i < 300; ++i) {
      const Vec3 seen = sampler.direction_ahead() * sampler.uniform(4, 20);
      const Vec2 pixel = *plain_lens().project(seen) + sampler.vector(1).head<2>();
      constraints.push_back({i % 3, ray_through(plain_lens(), pixel),
                             anchored_at(truth * sampler.direction(), truth * mounts[i % 3] * seen)});
    }
  }

  PoseFit fit() const {
    return fit_pose(constraints, mounts, truth * SE3::rotY(0.05) * SE3::transZ(0.3), 40);
  }

  // Follows a chi-square of six degrees of freedom, if the information is honest.
  double surprise(const PoseFit& fit) const {
    const Vec6 error = (fit.world_from_rig.inverse() * truth).log();
    return error.dot(fit.information * error);
  }

  Sampler sampler{1};
  SE3 truth = sampler.pose(1, 10);
  std::array<SE3, 3> mounts{SE3(), SE3::transX(1) * SE3::rotY(1.5), SE3::transZ(-2) * SE3::rotY(3)};
  std::vector<PoseConstraint> constraints;
};

TEST_F(FitPose, IsAsGoodAsItSays) {
  const PoseFit found = fit();
  EXPECT_LT(gap_between(found.world_from_rig, truth), 0.01);
  EXPECT_GT(surprise(found), 0.5);
  EXPECT_LT(surprise(found), 20);
  EXPECT_TRUE(pose_information(constraints, mounts, found.world_from_rig).isApprox(found.information));
}

TEST_F(FitPose, IgnoresFourMistakesInTen) {
  for (int i = 0; i < 120; ++i) {
    constraints[i].ray = ray_through(plain_lens(), {sampler.uniform(0, 640), sampler.uniform(0, 480)});
  }
  const PoseFit found = fit();
  EXPECT_LT(gap_between(found.world_from_rig, truth), 0.01);
  EXPECT_NEAR(found.count_within(5), 180, 1);
}

TEST_F(FitPose, UsesPointsOfUnknownDistanceWithoutBelievingTheirDistance) {
  for (PoseConstraint& constraint : std::span(constraints).subspan(6)) {
    constraint.point.inverse_distance = 0.1;
    constraint.inverse_distance_sigma = 1;
  }
  const PoseFit found = fit();
  EXPECT_LT(surprise(found), 20);
  EXPECT_EQ(found.count_within(5), 300);
  EXPECT_GT(found.information.trace(),
            10 * pose_information(std::span(constraints).first(6), mounts, truth).trace());
}

TEST_F(FitPose, KeepsTheGuessWithoutConstraints) {
  const PoseFit found = fit_pose({}, mounts, truth, 40);
  EXPECT_LT(gap_between(found.world_from_rig, truth), 1e-12);
  EXPECT_LT(found.information.norm(), 1e-6);
}

TEST(FitDistance, TriangulatesAndMeasuresTheMissFromTheEpipolarLine) {
  const Viewpoint right(SE3::transX(0.5));
  const auto fit_at = [&](const Vec2& pixel, double sigma) {
    return fit_distance(ray_through(plain_lens(), pixel), right, {.inverse_distance = 0.02}, sigma);
  };
  const DistanceFit on_line = fit_at({319.5 - 40, 239.5}, 1);
  EXPECT_NEAR(on_line.inverse_distance, 0.2, 1e-4);
  EXPECT_NEAR(on_line.sigma, 1 / (400 * 0.5), 1e-4);
  EXPECT_LT(on_line.error, 0.2);
  EXPECT_NEAR(fit_at({319.5 - 40, 239.5 + 5}, 1).error, 5, 0.1);

  const DistanceFit contradicted = fit_at({319.5 - 40, 239.5}, 1e-5);
  EXPECT_NEAR(contradicted.inverse_distance, 0.02, 1e-5);
  EXPECT_NEAR(contradicted.error, 36, 0.5);
}

}  // namespace
}  // namespace anyrig
