#include "optimize/pose_fit.hpp"

#include <algorithm>

#include <Eigen/Cholesky>

#include "optimize/hot.hpp"

namespace anyrig {
namespace {

// A bearing error with the point's inverse distance eliminated under a Gaussian prior.
struct Marginal {
  Vec2 slope;       // of the error, by inverse distance
  double variance;  // of the inverse distance, afterwards
  double step;      // to the most likely inverse distance
  Vec2 remainder;   // the error there
  double chi2;

  Marginal(const Residual& residual, double sigma) {
    const auto& [x, y] = residual.bearing;
    const Vec2 error(x.value, y.value);
    slope = Vec2(x.by_inverse_distance, y.by_inverse_distance);
    variance = sigma * sigma / (1 + sigma * sigma * slope.squaredNorm());
    step = -variance * slope.dot(error);
    remainder = error + step * slope;
    chi2 = std::max(0.0, error.dot(remainder));
  }
};

struct PoseSystem {
  Mat6 hessian = Mat6::Zero();
  Vec6 gradient = Vec6::Zero();
};

// Also brings the fit's errors and information up to date.
ANYRIG_HOT PoseSystem linearise(std::span<const PoseConstraint> constraints,
                                std::span<const SE3> rig_from_views, const CauchyLoss& loss, PoseFit& fit) {
  std::vector<Viewpoint> viewpoints;
  viewpoints.reserve(rig_from_views.size());
  for (const SE3& rig_from_view : rig_from_views) viewpoints.emplace_back(fit.world_from_rig * rig_from_view);
  PoseSystem system;
  fit.errors.clear();
  for (const PoseConstraint& constraint : constraints) {
    const Residual residual = residual_of(constraint.ray, viewpoints[constraint.view], constraint.point);
    const Marginal marginal(residual, constraint.inverse_distance_sigma);
    fit.errors.push_back(static_cast<float>(std::sqrt(marginal.chi2)));
    if (!constraint.votes) continue;
    AnchoredPoint point = constraint.point;
    point.inverse_distance += marginal.step;
    Eigen::Matrix<double, 6, 2> jacobian;
    for (int axis = 0; axis < 2; ++axis) {
      jacobian.col(axis) = residual.bearing[axis].by_pose(point, fit.world_from_rig.translation());
    }
    const double weight = loss.weight(marginal.chi2);
    const Mat2 information =
        weight * (Mat2::Identity() - marginal.variance * marginal.slope * marginal.slope.transpose());
    system.hessian.noalias() += (jacobian * information).lazyProduct(jacobian.transpose());
    system.gradient.noalias() += jacobian * (weight * marginal.remainder);
  }
  system.hessian.diagonal() = system.hessian.diagonal().array() * (1 + 1e-7) + 1e-9;
  Mat6 world_from_own = Mat6::Zero();
  world_from_own.topLeftCorner<3, 3>() = world_from_own.bottomRightCorner<3, 3>() =
      fit.world_from_rig.so3().matrix();
  fit.information = world_from_own.transpose() * system.hessian * world_from_own;
  return system;
}

}  // namespace

int PoseFit::count_within(double error) const {
  return static_cast<int>(std::ranges::count_if(errors, [&](float own) { return own < error; }));
}

PoseFit fit_pose(std::span<const PoseConstraint> constraints, std::span<const SE3> rig_from_views,
                 const SE3& guess, double initial_error) {
  constexpr int kMaxSteps = 20;
  PoseFit fit{guess};
  const CauchyLoss final_loss;
  CauchyLoss loss{std::max(initial_error, final_loss.width)};
  for (int count = 1;; ++count) {
    const auto [hessian, gradient] = linearise(constraints, rig_from_views, loss, fit);
    const Vec6 step = -hessian.llt().solve(gradient);
    const bool settled = loss.width == final_loss.width && -step.dot(gradient) < 0.05;
    if (!step.allFinite() || settled || count == kMaxSteps) return fit;
    fit.world_from_rig = apply_step(fit.world_from_rig, step);
    loss.width = std::max(0.5 * loss.width, final_loss.width);
  }
}

Mat6 pose_information(std::span<const PoseConstraint> constraints, std::span<const SE3> rig_from_views,
                      const SE3& world_from_rig) {
  PoseFit fit{world_from_rig};
  linearise(constraints, rig_from_views, {}, fit);
  return fit.information;
}

DistanceFit fit_distance(const Ray& ray, const Viewpoint& viewpoint, AnchoredPoint point, double sigma) {
  const double prior = point.inverse_distance;
  DistanceFit fit;
  // The error is nearly linear in the inverse distance, so one more pass at the answer is enough.
  for (int pass = 0; pass < 2; ++pass) {
    Residual residual = residual_of(ray, viewpoint, point);
    for (ErrorTerm& term : residual.bearing)
      term.value += term.by_inverse_distance * (prior - point.inverse_distance);
    const Marginal marginal(residual, sigma);
    point.inverse_distance = prior + marginal.step;
    fit = {point.inverse_distance, std::sqrt(marginal.variance), std::sqrt(marginal.chi2)};
  }
  return fit;
}

}  // namespace anyrig
