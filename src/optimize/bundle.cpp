#include "optimize/bundle.hpp"

#include <tbb/parallel_for.h>

#include "optimize/reduced_system.hpp"
#include "geometry/tune.hpp"

namespace anyrig {
namespace {

// Fits each point to the poses as they now are. The weights are those from before the poses moved, under which
// this is the Schur complement's back-substitution, only without its linearisation error.
void follow_poses(Bundle& bundle, const BundleLayout& layout, const std::vector<RobustWeights>& weights) {
  const std::vector<Viewpoint> viewpoints = viewpoints_of(bundle);
  const auto fit = [&](int index) {
    constexpr int kMaxSteps = 3;
    Bundle::Point& point = bundle.points[index];
    for (int count = 0; count < kMaxSteps; ++count) {
      PointSystem system(point);
      for (const int i : layout.measurements_of(index)) {
        const Bundle::Measurement& measurement = bundle.measurements[i];
        const Residual residual = residual_of(measurement.ray, viewpoints[measurement.view], point.point);
        for (const ErrorTerm& term : residual.bearing) system.add(term, weights[i].bearing);
        if (measurement.ray.inverse_range_weight > 0) system.add(residual.range, weights[i].range);
      }
      const Vec3 step = -system.covariance() * system.gradient;
      if (!step.allFinite()) return;
      point.point.direction = (point.point.direction + system.tangents * step.head<2>()).normalized();
      point.point.inverse_distance += step.z();
      if (-step.dot(system.gradient) < 100) return;  // too short a step to have left the linear range
    }
  };
  tbb::parallel_for(tbb::blocked_range<int>(0, static_cast<int>(bundle.points.size()), 256), [&](const auto& range) {
    for (int i = range.begin(); i < range.end(); ++i) fit(i);
  });
}

class Solver {
 public:
  Solver(Bundle& bundle, const CauchyLoss& loss)
      : bundle_(bundle),
        loss_(loss),
        layout_(bundle),
        factor_(layout_.block_count(), layout_.links()),
        prior_units_per_m_(bundle.units_per_m),
        weights_(bundle.measurements.size()) {
    linearise();
  }

  double cost() const { return system_.cost; }

  // Takes a step if it lowers the cost.
  bool step(double damping) {
    std::vector<Mat6>& blocks = system_.blocks;
    for (int i = 0; i < layout_.block_count(); ++i) blocks[i].diagonal() = blocks[i].diagonal().array() * (1 + damping) + 1e-9;
    factorised_ = factor_.factorize(blocks);
    if (!factorised_) return false;
    const Eigen::VectorXd step = -factor_.solve(system_.gradient);

    const double cost_before = cost();
    auto before = std::tuple(bundle_.poses, bundle_.points, bundle_.units_per_m);
    for (int i = 0; i < std::ssize(bundle_.poses); ++i) {
      SE3& pose = bundle_.poses[i].world_from_rig;
      const int block = layout_.pose_block(i);
      if (block >= 0 && step.allFinite()) pose = apply_step(pose, step.segment<6>(6 * block));
    }
    if (layout_.scale_block() >= 0) bundle_.units_per_m += step[6 * layout_.scale_block()];
    follow_poses(bundle_, layout_, weights_);
    linearise();
    if (cost() <= cost_before) return true;
    std::tie(bundle_.poses, bundle_.points, bundle_.units_per_m) = std::move(before);
    linearise();
    return false;
  }

  void update_scale_sigma() {
    if (layout_.scale_block() < 0 || !factorised_) return;
    const int row = 6 * layout_.scale_block();
    bundle_.units_per_m_sigma = std::sqrt(factor_.solve(Eigen::VectorXd::Unit(system_.gradient.size(), row))[row]);
  }

 private:
  void linearise() {
    system_ = {};
    system_ = reduce(bundle_, layout_, loss_, weights_);
    if (const int block = layout_.scale_block(); block >= 0) {
      const double information = 1 / (*bundle_.units_per_m_sigma * *bundle_.units_per_m_sigma);
      const double error = bundle_.units_per_m - prior_units_per_m_;
      system_.blocks[block].diagonal().array() += information;
      system_.gradient[6 * block] += information * error;
      system_.cost += information * error * error;
    }
  }

  Bundle& bundle_;
  CauchyLoss loss_;
  BundleLayout layout_;
  BlockSystem<6> factor_;
  bool factorised_ = false;
  double prior_units_per_m_;
  std::vector<RobustWeights> weights_;
  ReducedSystem system_;
};

// The cost of an error term, linear in h = (direction, inverse distance). An error does not depend on the length
// of h, so its value is carried by the direction.
PointPrior term_prior(const ErrorTerm& term, double weight, const AnchoredPoint& point) {
  Eigen::Vector4d row;
  row << term.by_sight + term.value * point.direction, term.by_inverse_distance;
  return weight * row * row.transpose();
}

}  // namespace

PointPrior distance_prior(const AnchoredPoint& point, double inverse_distance_sigma) {
  const ErrorTerm term{0, -point.inverse_distance * point.direction, 1};
  return term_prior(term, 1 / (inverse_distance_sigma * inverse_distance_sigma), point);
}

PointPrior ray_prior(const Ray& ray, const Viewpoint& viewpoint, const AnchoredPoint& point) {
  const CauchyLoss loss;
  const Residual residual = residual_of(ray, viewpoint, point);
  PointPrior prior = PointPrior::Zero();
  for (const ErrorTerm& term : residual.bearing) prior += term_prior(term, loss.weight(residual.bearing_chi2()), point);
  if (ray.inverse_range_weight > 0) {
    prior += term_prior(residual.range, loss.weight(residual.range.value * residual.range.value), point);
  }
  return prior;
}

Viewpoint Bundle::viewpoint(const View& view) const {
  const Similarity units_from_metres{SE3(), units_per_m};
  return Viewpoint(poses[view.pose].world_from_rig * view.motion * (units_from_metres * view.rig_from_cam), units_per_m);
}

double adjust(Bundle& bundle, const BundleOptions& options) {
  Solver solver(bundle, options.loss);
  double damping = 1e-10;
  for (int count = 0; count < options.max_steps; ++count) {
    const double before = solver.cost();
    const bool improved = solver.step(damping);
    if (TUNE(VERBOSE, 0) > 0 && bundle.poses.size() > 20) fprintf(stderr, "BA %d %g -> %g damping %g poses %zu pts %zu meas %zu\n", count, before, solver.cost(), damping, bundle.poses.size(), bundle.points.size(), bundle.measurements.size());
    if (improved && before - solver.cost() <= options.min_gain * before) break;
    damping *= improved ? 0.1 : 1000;
  }
  solver.update_scale_sigma();
  return solver.cost();
}

}  // namespace anyrig
