#include <Eigen/Cholesky>
#include <gtest/gtest.h>

#include "odometry/sparse_odometry.hpp"
#include "sim/simulation.hpp"

namespace anyrig {
namespace {

constexpr int kFramesPerRun = 20;
constexpr std::array kTrialRigs{"stereo", "mono", "stereo in a room", "mono in a room", "depth in a room"};

sim::SimulationOptions trial(int seed) {
  const std::string_view kind = kTrialRigs.at(seed % kTrialRigs.size());
  sim::SimulationOptions options{.seed = 3000U + seed, .noise_grey = 1.0 + seed % 4};
  if (!kind.ends_with("room")) {
    options.rig = sim::named_rig(kind, 0.4);
    options.path = sim::drive_path(20, options.seed);
    return options;
  }
  options.world = sim::World::kRoom;
  options.rig = sim::named_rig("handheld", 0.5);
  if (!kind.starts_with("stereo")) options.rig.pop_back();
  options.depth = kind.starts_with("depth");
  options.path = sim::room_path(1.5, options.seed);
  return options;
}

// For each frame that is tracked, the squared Mahalanobis distance of its true step from the estimated one.
std::vector<double> step_errors(sim::SimulationOptions options) {
  sim::Simulation simulation(std::move(options));
  SparseOdometry odometry(simulation.rig(), {.describe_keyframes = false});
  std::vector<Estimate> estimates;
  for (std::optional<Image> image; estimates.size() < kFramesPerRun && (image = simulation.next());) {
    if (const auto estimate = odometry.add(std::move(*image))) estimates.push_back(*estimate);
  }
  const auto is_tracked = [](const Estimate& estimate) {
    return estimate.status == TrackingStatus::kTracking;
  };
  const std::size_t first = std::ranges::find_if(estimates, is_tracked) - estimates.begin();
  const auto true_step = [&](std::size_t from, std::size_t to) {
    return simulation.truth().at(from).world_from_rig.inverse() * simulation.truth().at(to).world_from_rig;
  };
  const auto step = [&](std::size_t from, std::size_t to) {
    return estimates.at(from).odom_from_rig.inverse() * estimates.at(to).odom_from_rig;
  };
  const std::size_t last = estimates.size() - 1;
  const double unit =
      first < last && std::isinf(estimates[last].scale_sigma)
          ? step(first, last).translation().norm() / true_step(first, last).translation().norm()
          : 1;
  std::vector<double> errors;
  for (std::size_t i = first + 1; i <= last; ++i) {
    if (!is_tracked(estimates[i - 1]) || !is_tracked(estimates[i])) continue;
    SE3 truth = true_step(i - 1, i);
    truth.translation() *= unit;
    const Vec6 error = (step(i - 1, i).inverse() * truth).log();
    errors.push_back(error.dot(estimates[i].covariance.llt().solve(error)));
  }
  return errors;
}

TEST(PoseRegion, HoldsTheTruthAsOftenAsItSays) {
  constexpr int kRuns = 100;
  constexpr double kChiSquare95 = 12.592;  // of six dimensions
  std::array<double, kTrialRigs.size()> held{}, steps{};
  for (int seed = 0; seed < kRuns; ++seed) {
    for (const double error : step_errors(trial(seed))) {
      held.at(seed % held.size()) += error < kChiSquare95 ? 1 : 0;
      ++steps.at(seed % steps.size());
    }
  }
  for (std::size_t i = 0; i < kTrialRigs.size(); ++i) {
    std::cout << kTrialRigs[i] << ": " << 100 * held[i] / steps[i] << " % of " << steps[i] << " steps\n";
    EXPECT_NEAR(held[i] / steps[i], 0.945, 0.045) << kTrialRigs[i];
  }
}

}  // namespace
}  // namespace anyrig
