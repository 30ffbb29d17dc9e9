#include "atlas/ground_patch.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <vector>

#include <Eigen/Eigenvalues>

#include "geometry/ransac.hpp"

namespace anyrig {
namespace {

// In heights of the camera.
constexpr double kThickness = 0.04;  // to either side
constexpr double kPatchReach = 8;
constexpr double kMinWidth = 0.15;  // the standard deviation of its points, where they spread least

constexpr double kMaxBend = 0.03;  // how far real ground may fall away from the plane, per distance
constexpr int kTrials = 2000;
constexpr int kMinPoints = 15;

bool is_within_reach(const GroundPatch& patch, const Vec3& offset) {
  return offset.squaredNorm() < kPatchReach * kPatchReach * patch.height * patch.height;
}

// A table is as flat as the floor, but things show beneath it.
double score_of(const GroundPatch& patch, std::span<const Vec3> offsets) {
  constexpr double kCostOfPointBeneath = 2;
  const double thickness = kThickness * patch.height;
  double score = 0;
  for (const Vec3& offset : offsets) {
    const double height = patch.height_of(offset);
    if (height > thickness) continue;
    if (height > -thickness) {
      if (is_within_reach(patch, offset)) score += 1 - height * height / (thickness * thickness);
    } else if (height < -thickness - kMaxBend * offset.norm()) {
      score -= kCostOfPointBeneath;
    }
  }
  return score;
}

// The points in a layer as thick as the ground, and `lift` heights of the camera above it.
std::vector<Vec3> layer_of(const GroundPatch& patch, std::span<const Vec3> offsets, double lift) {
  std::vector<Vec3> layer;
  std::ranges::copy_if(offsets, std::back_inserter(layer), [&](const Vec3& offset) {
    return std::abs(patch.height_of(offset) / patch.height - lift) < kThickness &&
           is_within_reach(patch, offset);
  });
  return layer;
}

GroundPatch patch_through(const Vec3& offset, const Vec3& normal, const Vec3& up) {
  const Vec3 upwards = normal.dot(up) < 0 ? Vec3(-normal) : normal;
  return {upwards, -upwards.dot(offset)};
}

// Empty if the patch's points are too few, or lie along a line.
std::optional<GroundPatch> fit_again(const GroundPatch& patch, std::span<const Vec3> offsets) {
  const std::vector<Vec3> layer = layer_of(patch, offsets, 0);
  if (std::ssize(layer) < kMinPoints) return std::nullopt;
  const Eigen::Map<const Eigen::Matrix3Xd> points(layer.front().data(), 3, std::ssize(layer));
  const Vec3 mean = points.rowwise().mean();
  Mat3 covariance = Mat3::Zero();
  for (const Vec3& point : layer) covariance += (point - mean) * (point - mean).transpose() / layer.size();
  Eigen::SelfAdjointEigenSolver<Mat3> axes;
  axes.computeDirect(covariance);
  if (!(std::sqrt(axes.eigenvalues()[1]) > kMinWidth * patch.height)) return std::nullopt;
  return patch_through(mean, axes.eigenvectors().col(0), patch.up);
}

}  // namespace

std::optional<GroundPatch> fit_ground_patch(std::span<const Vec3> offsets, const Vec3& up,
                                            double max_tilt_rad) {
  std::vector<Vec3> low;
  std::ranges::copy_if(offsets, std::back_inserter(low),
                       [&](const Vec3& offset) { return up.dot(offset) < 0; });
  if (std::ssize(low) < kMinPoints) return std::nullopt;

  const double min_cosine = std::cos(max_tilt_rad);
  Ransac sampler(0, {});
  std::optional<GroundPatch> best;
  double best_score = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto [a, b, c] = sampler.draw<3>(low.size());
    const GroundPatch patch =
        patch_through(low[a], (low[b] - low[a]).cross(low[c] - low[a]).normalized(), up);
    if (patch.up.dot(up) < min_cosine || patch.height <= 0) continue;
    if (const double score = score_of(patch, offsets); score > best_score) {
      best = patch;
      best_score = score;
    }
  }
  for (int step = 0; step < 3 && best; ++step) best = fit_again(*best, offsets);
  // Walls and clutter have a lower edge too, but are as dense just above it.
  if (best && layer_of(*best, offsets, 0).size() < 2 * layer_of(*best, offsets, 3 * kThickness).size())
    return std::nullopt;
  return best;
}

}  // namespace anyrig
