#include "geometry/relative_pose.hpp"

#include <stdexcept>

#include "geometry/epipolar.hpp"
#include "geometry/five_point.hpp"
#include "geometry/ransac.hpp"

namespace anyrig {
namespace {

constexpr int kSampleSize = 5;
// Under small parallax most samples of inliers give a poor direction, so one such sample is not enough.
constexpr int kMinTrials = 100;
constexpr int kMaxTrials = 1000;
constexpr int kRefinedCount = 4;

using Candidate = ScoredModel<EpipolarMotion>;

std::vector<Candidate> sample_motions(const BearingPairs& pairs, double max_squared_error) {
  Ransac ransac(pairs.size(), {kSampleSize, max_squared_error, kMinTrials, kMaxTrials, kRefinedCount});
  const auto propose = [&] {
    std::array<Vec3, kSampleSize> first;
    std::array<Vec3, kSampleSize> second;
    const auto sample = ransac.draw<kSampleSize>(pairs.size());
    for (int i = 0; i < kSampleSize; ++i) {
      first[i] = pairs.first[sample[i]];
      second[i] = pairs.second[sample[i]];
    }
    std::vector<EpipolarMotion> motions;
    for (const Mat3& essential : solve_five_point(first, second)) {
      if (const auto motion = motion_of(essential, {first, second})) motions.push_back(*motion);
    }
    return motions;
  };
  return ransac.run(propose, [&](const EpipolarMotion& motion, int i) {
    return motion.squared_error(pairs.first[i], pairs.second[i]);
  });
}

Candidate score(const EpipolarMotion& motion, const BearingPairs& pairs, double max_squared_error) {
  Candidate candidate{motion};
  for (int i = 0; i < pairs.size(); ++i) {
    const double error = motion.squared_error(pairs.first[i], pairs.second[i]);
    candidate.inlier_count += error < max_squared_error;
    candidate.cost += std::min(max_squared_error, error);
  }
  return candidate;
}

Candidate with_better_sign(const EpipolarMotion& motion, const BearingPairs& pairs,
                           double max_squared_error) {
  const Candidate forward = score(motion, pairs, max_squared_error);
  const Candidate backward = score({motion.rotation, -motion.direction}, pairs, max_squared_error);
  return forward.cost <= backward.cost ? forward : backward;
}

// The cost up to which a second motion is as good as the best, but for chance. Two sums of n squared errors
// differ by about 2 σ² √n, and a few outliers fit either motion by luck.
double max_rival_cost(const Candidate& best, int size, double max_squared_error) {
  const double variance = (best.cost - (size - best.inlier_count) * max_squared_error) / best.inlier_count;
  return best.cost + 8 * variance * std::sqrt(best.inlier_count) + 3 * max_squared_error;
}

// Neighbouring motions are one and the same unless the cost has a ridge between them. Empty for distant ones.
std::optional<EpipolarMotion> halfway(const SE3& a, const EpipolarMotion& b) {
  constexpr double kMaxDistanceRad = 0.3;
  if ((a.translation() - b.direction).norm() > kMaxDistanceRad) return std::nullopt;
  const SO3 turn = a.so3().inverse() * SO3(Eigen::Quaterniond(b.rotation));
  return EpipolarMotion{(a.so3() * SO3::exp(turn.log() / 2)).matrix(),
                        (a.translation() + b.direction).normalized()};
}

RelativePose to_pose(const Candidate& candidate, const BearingPairs& pairs, double max_squared_error) {
  const EpipolarMotion& motion = candidate.model;
  RelativePose pose{SE3(Eigen::Quaterniond(motion.rotation), motion.direction), {}, candidate.inlier_count};
  for (int i = 0; i < pairs.size(); ++i) {
    pose.inliers.push_back(motion.squared_error(pairs.first[i], pairs.second[i]) < max_squared_error);
  }
  return pose;
}

}  // namespace

std::vector<RelativePose> estimate_relative_pose(std::span<const Vec3> first, std::span<const Vec3> second,
                                                 double threshold_rad) {
  if (first.size() != second.size()) throw std::invalid_argument("the two views' bearings must pair up");
  const BearingPairs pairs{first, second};
  if (pairs.size() <= kSampleSize) return {};
  const double max_squared_error = threshold_rad * threshold_rad;

  std::vector<Candidate> candidates;
  const auto add_refined = [&](const EpipolarMotion& start) {
    const Candidate refined =
        with_better_sign(refine(start, pairs, max_squared_error), pairs, max_squared_error);
    candidates.insert(std::ranges::upper_bound(candidates, refined.cost, {}, &Candidate::cost), refined);
  };
  for (const Candidate& sampled : sample_motions(pairs, max_squared_error)) add_refined(sampled.model);
  if (candidates.empty()) return {};
  // The twin is the second solution of a plane, and in a shallow scene the likeliest other minimum.
  if (const auto twin = planar_twin(candidates.front().model, pairs, max_squared_error)) {
    add_refined(with_better_sign(*twin, pairs, max_squared_error).model);
  }

  const double max_cost = max_rival_cost(candidates.front(), pairs.size(), max_squared_error);
  std::vector<RelativePose> poses;
  for (const Candidate& candidate : candidates) {
    if (candidate.inlier_count <= kSampleSize || candidate.cost > max_cost) break;
    const auto is_same = [&](const RelativePose& pose) {
      const auto between = halfway(pose.second_from_first, candidate.model);
      return between && score(*between, pairs, max_squared_error).cost <= max_cost;
    };
    if (std::ranges::none_of(poses, is_same)) poses.push_back(to_pose(candidate, pairs, max_squared_error));
  }
  return poses;
}

}  // namespace anyrig
