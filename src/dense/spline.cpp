#include "dense/spline.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/LU>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dense/spline.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// The sum of the weights, each times its control point's distance. There are whole vectors of them.
Vec3f radial_sum(const Eigen::MatrixX3f& controls, const Eigen::MatrixX3f& weights, const Vec3f& point) {
  const hn::CappedTag<float, 16> floats;
  auto x = hn::Zero(floats);
  auto y = x;
  auto z = x;
  for (int i = 0; i < controls.rows(); i += static_cast<int>(hn::Lanes(floats))) {
    auto squared = hn::Zero(floats);
    HWY_UNROLL(3)
    for (int axis = 0; axis < 3; ++axis) {
      const auto gap = hn::Sub(hn::LoadU(floats, &controls(i, axis)), hn::Set(floats, point[axis]));
      squared = hn::MulAdd(gap, gap, squared);
    }
    const auto distance = hn::Sqrt(squared);
    x = hn::MulAdd(hn::LoadU(floats, &weights(i, 0)), distance, x);
    y = hn::MulAdd(hn::LoadU(floats, &weights(i, 1)), distance, y);
    z = hn::MulAdd(hn::LoadU(floats, &weights(i, 2)), distance, z);
  }
  return {hn::ReduceSum(floats, x), hn::ReduceSum(floats, y), hn::ReduceSum(floats, z)};
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {

HWY_EXPORT(radial_sum);

namespace {

constexpr int kNeighbours = 32;
constexpr int kMaxControls = 192;
constexpr double kSmoothing = 0.05;
constexpr double kAffineDamping = 0.01;  // lets one flat wall have a spline too

// The move that best meets the pulls around a place. Each speaks only for its normal, so a corner gets both
// of its walls' moves in full, where a plain mean would halve them.
Vec3f smoothed_move(std::span<const Pull> pulls, const Eigen::VectorXf& squared_distances) {
  constexpr float kSlideDamping = 0.05;
  std::vector<float> sorted(squared_distances.begin(), squared_distances.end());
  std::ranges::nth_element(sorted, sorted.begin() + kNeighbours - 1);
  const float reach = std::max(sorted[kNeighbours - 1], std::numeric_limits<float>::min());
  Eigen::Matrix3f information = Eigen::Matrix3f::Zero();
  Vec3f sum = Vec3f::Zero();
  for (int i = 0; i < std::ssize(pulls); ++i) {
    if (squared_distances[i] > reach) continue;
    const Vec3f weighted = std::exp(-squared_distances[i] / reach) * pulls[i].normal;
    information += weighted * pulls[i].normal.transpose();
    sum += weighted * pulls[i].distance;
  }
  information.diagonal().array() += kSlideDamping * information.trace();
  return information.inverse() * sum;
}

}  // namespace

Spline::Spline(std::span<const Pull> pulls) {
  if (pulls.size() < kNeighbours) return;
  Eigen::MatrixX3f points(pulls.size(), 3);
  for (int i = 0; i < points.rows(); ++i) points.row(i) = pulls[i].position;
  centre_ = points.colwise().mean();
  points.rowwise() -= centre_.transpose();
  spread_ = std::sqrt(points.rowwise().squaredNorm().mean());
  points /= spread_;

  // Each control point is the anchor farthest from those before it.
  const int count = std::min(kMaxControls, static_cast<int>(pulls.size()) / 32 * 16);
  controls_.resize(count, 3);
  Eigen::MatrixX3d moves = Eigen::MatrixX3d::Zero(count + 4, 3);
  Eigen::VectorXf gaps = Eigen::VectorXf::Constant(points.rows(), INFINITY);
  for (int i = 0, farthest = 0; i < count; ++i, gaps.maxCoeff(&farthest)) {
    controls_.row(i) = points.row(farthest);
    const Eigen::VectorXf squared_distances = (points.rowwise() - controls_.row(i)).rowwise().squaredNorm();
    moves.row(i) = smoothed_move(pulls, squared_distances).cast<double>();
    gaps = gaps.cwiseMin(squared_distances);
  }
  longest_move_ = static_cast<float>(moves.rowwise().norm().maxCoeff());

  // The kernel is minus the distance: only with that sign does a positive diagonal smooth.
  Eigen::MatrixXd system = Eigen::MatrixXd::Zero(count + 4, count + 4);
  for (int i = 0; i < count; ++i) {
    system.col(i).head(count) = -(controls_.rowwise() - controls_.row(i)).rowwise().norm().cast<double>();
    system.col(i).tail<4>() << controls_.row(i).transpose().cast<double>(), 1;
    system.row(i).tail<4>() = system.col(i).tail<4>();
    system(i, i) = kSmoothing;
  }
  system.diagonal().segment<3>(count).setConstant(-kAffineDamping);
  weights_ = system.partialPivLu().solve(moves).cast<float>();
}

void Spline::warp(std::span<Surfel> surfels) const {
  if (longest_move_ == 0) return;
  const Eigen::Matrix<float, 3, 4> affine = weights_.bottomRows<4>().transpose();
  for (Surfel& surfel : surfels) {
    if (surfel.weight == 0) continue;
    const Vec3f point = (surfel.position - centre_) / spread_;
    const Vec3f move =
        affine * point.homogeneous() - HWY_DYNAMIC_DISPATCH(radial_sum)(controls_, weights_, point);
    surfel.position += move * (longest_move_ / std::max(move.norm(), longest_move_));
  }
}

}  // namespace anyrig
#endif
