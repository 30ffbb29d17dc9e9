#include "learned/streamrig/validation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "geometry/trajectory_error.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

const SE3& pose_of(const Group& group) { return group.world_from_views.front(); }

// Samples go to the predictor a few at a time. The last may be shorter than the others.
std::vector<SE3> predict_all(std::span<const Sample> samples, const Predictor& predict) {
  constexpr std::size_t kRigsAtOnce = 64;
  std::vector<SE3> poses;
  while (!samples.empty()) {
    std::size_t count = std::clamp<std::size_t>(kRigsAtOnce / samples.front().size(), 1, samples.size());
    if (samples[count - 1].size() != samples.front().size()) --count;
    std::ranges::copy(predict(samples.first(count)), std::back_inserter(poses));
    samples = samples.subspan(count);
  }
  return poses;
}

PosePairs follow(Stretch stretch, Cadence cadence, const Predictor& predict) {
  PosePairs pairs;
  std::vector<Sample> blocks{{}};
  for (std::size_t i = 0; i < stretch.size(); i += cadence.stride) {
    if (std::ssize(blocks.back()) == cadence.block) blocks.push_back({blocks.back().back()});
    blocks.back().push_back(&stretch[i]);
    pairs.truth.push_back({stretch[i].time_ns, pose_of(stretch[i])});
  }
  pairs.estimate = pairs.truth;
  const std::vector<SE3> steps = predict_all(blocks, predict);
  for (std::size_t i = 0; i < steps.size(); ++i)
    pairs.estimate[i + 1].world_from_rig =
        pairs.estimate[i - i % (cadence.block - 1)].world_from_rig * steps[i];
  return pairs;
}

}  // namespace

double drift_pct(std::span<const Stretch> stretches, Cadence cadence, const Predictor& predict) {
  double missed_m = 0, length_m = 0;
  for (const Stretch stretch : stretches) {
    if (std::ssize(stretch) <= 2 * cadence.stride) continue;
    const PosePairs pairs = follow(stretch, cadence, predict);
    const TrajectoryError error = evaluate(pairs);
    const SE3 miss = pairs.truth.back().world_from_rig.inverse() * pairs.estimate.back().world_from_rig;
    missed_m += error.drift ? error.drift->translation_pct / 100 * error.length_m : miss.translation().norm();
    length_m += error.length_m;
  }
  return length_m > 0 ? 100 * missed_m / length_m : INFINITY;
}

Predictor mean_motion(std::span<const Stretch> stretches, int stride) {
  Vec6 sum = Vec6::Zero();
  int count = 0;
  for (const Stretch stretch : stretches) {
    for (std::size_t i = stride; i < stretch.size(); ++i, ++count)
      sum += (pose_of(stretch[i - stride]).inverse() * pose_of(stretch[i])).log();
  }
  return [step = Vec6(sum / std::max(count, 1))](std::span<const Sample> samples) {
    std::vector<SE3> poses;
    for (const Sample& sample : samples) {
      for (int i = 1; i < std::ssize(sample); ++i) poses.push_back(SE3::exp(i * step));
    }
    return poses;
  };
}

std::string describe_errors(std::span<const Sample> pairs, const Predictor& predict) {
  const std::vector<SE3> poses = predict_all(pairs, predict);
  Vec2 sum = Vec2::Zero();
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const SE3 miss = pose_of(*pairs[i][1]).inverse() * pose_of(*pairs[i][0]) * poses[i];
    sum += Vec2(miss.so3().log().norm() * 180 / std::numbers::pi, miss.translation().norm());
  }
  const Vec2 mean = sum / static_cast<double>(pairs.size());
  return format_fixed(mean.x(), 2) + "° and " + format_fixed(mean.y(), 3) + " m";
}

}  // namespace anyrig
