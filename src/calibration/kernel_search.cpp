#include "calibration/kernel_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "calibration/guided_matching.hpp"
#include "vision/descriptor.hpp"

namespace anyrig {
namespace {

constexpr int kNeighbours = 5;
constexpr double kWidestRad = 0.02;
constexpr float kReach = 3;  // of one stage's search along each parameter, in kernel widths
constexpr int kMembers = 20;
constexpr int kGenerations = 15;
constexpr float kCrossover = 0.9F;

struct Keypoints {
  std::vector<Vec3> bearings;
  std::vector<Descriptor> descriptors;
};

// Of the first camera, described at a level whose pixels are about as large as the second camera's.
Keypoints keypoints_of(const CameraPair& pair, const Pyramid& image, int count) {
  const auto level = static_cast<int>(std::lround(std::log2(pair.pixel_rad() * pair.first.focal_px())));
  const std::vector<Vec2f> corners = spread_corners(pair, image, level + 1, count);
  Keypoints keypoints{.descriptors = describe(image, level, corners)};
  for (const Vec2f& corner : corners)
    keypoints.bearings.push_back(*pair.first.unproject(corner.cast<double>()));
  return keypoints;
}

// The nearest few so far, as (distance, index), nearest first.
class Nearest {
 public:
  void offer(int distance, int index) {
    if (distance >= entries_.back().first) return;
    entries_.back() = {distance, index};
    std::ranges::sort(entries_);
  }
  auto begin() const { return entries_.begin(); }
  auto end() const { return std::ranges::find(entries_, kNone); }

 private:
  static constexpr std::pair kNone{1 << 30, -1};
  std::array<std::pair<int, int>, kNeighbours> entries_{kNone, kNone, kNone, kNone, kNone};
};

using Step = Eigen::Matrix<float, 5, 1>;  // a turn in kernel widths

// The kernel sum near one turn. Within a stage's reach, offsets are linear in the step to a small part of a
// kernel width.
class KernelSum {
 public:
  KernelSum(const Epipolar& epipolar, std::span<const Candidate> candidates, double width_rad)
      : rows_(candidates.size(), 6) {
    Eigen::Index count = 0;
    for (const auto& [first, second] : candidates) {
      const EpipolarOffset offset = epipolar.offset_of(first, second);
      const double across = offset.across / width_rad;
      if (!(std::abs(across) < 3 + kReach * offset.slope.lpNorm<1>())) continue;  // no step brings it in
      rows_.row(count++) << offset.slope.transpose().cast<float>(), static_cast<float>(across);
    }
    rows_.conservativeResize(count, Eigen::NoChange);
  }

  float operator()(const Step& step) const {
    const auto term = [&](int i) { return step[i] * rows_.col(i); };
    const auto across = term(0) + term(1) + term(2) + term(3) + term(4) + rows_.col(5);
    return (-0.5F * across.square().min(40)).exp().sum();  // the cap avoids slow subnormal numbers
  }

 private:
  Eigen::Array<float, Eigen::Dynamic, 6> rows_;
};

// Differential evolution, with mutants around the best member and binomial crossover.
Step evolve(const KernelSum& score, std::mt19937& random) {
  const auto uniform = [&] { return static_cast<float>(random() >> 8) * 0x1p-24F; };
  std::array<Step, kMembers> members;
  std::array<float, kMembers> scores{};
  for (int i = 0; i < kMembers; ++i) {
    for (float& value : members[i]) value = i == 0 ? 0 : kReach * (2 * uniform() - 1);
    scores[i] = score(members[i]);
  }
  auto best = std::ranges::max_element(scores) - scores.begin();
  for (int count = 0; count < kGenerations * kMembers; ++count) {
    const int target = count % kMembers;
    const auto p = random() % kMembers;
    const auto q = (p + 1 + random() % (kMembers - 1)) % kMembers;
    Step trial = members[best] + 0.5F * (1 + uniform()) * (members[p] - members[q]);
    for (int i = 0; i < trial.size(); ++i)
      trial[i] = uniform() < kCrossover ? std::clamp(trial[i], -kReach, kReach) : members[target][i];
    const float trial_score = score(trial);
    if (trial_score <= scores[target]) continue;
    members[target] = trial;
    scores[target] = trial_score;
    if (trial_score > scores[best]) best = target;
  }
  return members[best];
}

}  // namespace

std::vector<Candidate> nearest_neighbours(const CameraPair& pair, const ImagePair& images, int corners) {
  const Keypoints first = keypoints_of(pair, images.first, corners);
  const Keypoints second =
      keypoints_of({pair.second, pair.first, pair.second_from_first.inverse()}, images.second, corners);
  std::vector<Nearest> in_second(first.bearings.size());
  std::vector<Nearest> in_first(second.bearings.size());
  for (int i = 0; i < std::ssize(in_second); ++i) {
    for (int j = 0; j < std::ssize(in_first); ++j) {
      const int distance = hamming_distance(first.descriptors[i], second.descriptors[j]);
      in_second[i].offer(distance, j);
      in_first[j].offer(distance, i);
    }
  }
  std::vector<Candidate> candidates;
  for (int i = 0; i < std::ssize(in_second); ++i) {
    for (const auto& [distance, j] : in_second[i])
      candidates.push_back({first.bearings[i], second.bearings[j]});
  }
  for (int j = 0; j < std::ssize(in_first); ++j) {
    for (const auto& [distance, i] : in_first[j])
      candidates.push_back({first.bearings[i], second.bearings[j]});
  }
  return candidates;
}

Turn search_turn(const SE3& second_from_first, Turn start, std::span<const Candidate> candidates,
                 double finest_rad) {
  std::mt19937 random;
  for (int stage = 0; std::ldexp(kWidestRad, 1 - stage) > finest_rad; ++stage) {
    const double width_rad = std::ldexp(kWidestRad, -stage);
    const KernelSum score(Epipolar(second_from_first, start), candidates, width_rad);
    start += width_rad * evolve(score, random).cast<double>();
  }
  return start;
}

}  // namespace anyrig
