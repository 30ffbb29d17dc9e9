#include "dense/cross_check.hpp"

#include <algorithm>
#include <cmath>

namespace anyrig {
namespace {

constexpr int kMinAgreeing = 2;
constexpr float kMinTolerance = 0.01;  // of the range; poses are not perfect either
constexpr float kToleranceSigmas = 1.5;
constexpr float kSeenThroughTolerances = 3;

struct Votes {
  int agreeing = 0;
  int seeing_through = 0;
  float weight = 0;
  float weighted_error = 0;
};

void vote(const DepthMap& other, const Vec3f& point, float confidence, Votes& votes) {
  const Vec2f cell = cell_of(other.grid, point);
  if (!contains(other.grid, cell)) return;
  const float other_confidence = other.confidences(cvRound(cell.y()), cvRound(cell.x()));
  const float inverse_range = other_confidence > 0 ? other.inverse_range_at(cell) : 0;
  if (inverse_range == 0) return;
  const float error = inverse_range * point.norm() - 1;
  const float tolerance = std::max(kMinTolerance, kToleranceSigmas / std::min(confidence, other_confidence));
  if (error < -kSeenThroughTolerances * tolerance) ++votes.seeing_through;
  if (std::abs(error) > tolerance) return;
  ++votes.agreeing;
  votes.weight += other_confidence * other_confidence;
  votes.weighted_error += other_confidence * other_confidence * error;
}

}  // namespace

DepthMap cross_check(const DepthMap& depth, std::span<const OtherDepth> others) {
  std::vector<Eigen::Isometry3f> motions;
  for (const OtherDepth& other : others) motions.emplace_back(other.other_from_own.matrix().cast<float>());
  const int needed = std::min(kMinAgreeing, static_cast<int>(others.size()));
  DepthMap checked(depth.grid);
  for (int y = 0; y < depth.grid.height; ++y) {
    for (int x = 0; x < depth.grid.width; ++x) {
      const float confidence = depth.confidences(y, x);
      if (confidence == 0) continue;
      const Vec3f point = bearing_of(depth.grid, x, y) / depth.inverse_range(y, x);
      Votes votes{.weight = confidence * confidence};
      for (std::size_t i = 0; i < others.size(); ++i)
        vote(*others[i].depth, motions[i] * point, confidence, votes);
      if (votes.agreeing >= needed + votes.seeing_through)
        checked.set(x, y, depth.inverse_range(y, x) * (1 + votes.weighted_error / votes.weight), confidence);
    }
  }
  return checked;
}

}  // namespace anyrig
