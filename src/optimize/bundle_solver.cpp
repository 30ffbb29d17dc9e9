#include <algorithm>

#include <tbb/parallel_for.h>

#include "geometry/error.hpp"
#include "optimize/hot.hpp"
#include "optimize/reduced_system.hpp"

namespace anyrig {
namespace {

constexpr double kSlightDamping = 1e-11;

template <typename Work>
void for_each_index(std::size_t count, const Work& work) {
  tbb::parallel_for(tbb::blocked_range<int>(0, static_cast<int>(count), 256), [&](const auto& range) {
    for (int i = range.begin(); i < range.end(); ++i) work(i);
  });
}

// Everything that a step changes.
struct State {
  std::vector<Bundle::Pose> poses;
  std::vector<Bundle::Point> points;
  std::vector<Bundle::Camera> cameras;
  SharedBlock unit;
  double cost;
};

class Solver {
 public:
  Solver(Bundle& bundle, const CauchyLoss& loss)
      : bundle_(bundle),
        loss_(loss),
        layout_(bundle),
        factor_(layout_.block_count(), layout_.links()),
        weights_(bundle.measurements.size()) {
    for (const Bundle::Camera& camera : bundle.cameras) lenses_.push_back(camera.adjusted_lens());
    linearise();
  }

  double cost() const { return system_.cost; }

  State state() const { return {bundle_.poses, bundle_.points, bundle_.cameras, bundle_.unit, cost()}; }

  void restore(const State& state) {
    bundle_.poses = state.poses;
    bundle_.points = state.points;
    std::ranges::copy(state.cameras, bundle_.cameras.begin());
    bundle_.unit = state.unit;
    follow_lenses();
    linearise();
  }

  // False if there is no step to take, which leaves the bundle to be restored.
  bool step(double damping) {
    if (!factorise(damping)) return false;
    const Eigen::VectorXd step = -factor_.solve(system_.gradient);
    if (!step.allFinite()) return false;

    std::vector<Similarity> moves(bundle_.poses.size());
    for (int i = 0; i < std::ssize(bundle_.poses); ++i) {
      if (layout_.pose_block(i) < 0) continue;
      SE3& pose = bundle_.poses[i].world_from_rig;
      const SE3 before = std::exchange(pose, apply_step(pose, step.segment<6>(6 * layout_.pose_block(i))));
      moves[i] = {pose * before.inverse()};
    }
    for (const auto& [block, shared] : layout_.shared_blocks()) shared->change += step.segment<6>(6 * block);
    if (!follow_lenses()) return false;
    const std::vector<Viewpoint> viewpoints = viewpoints_of(bundle_);
    for_each_index(bundle_.points.size(), [&](int i) {
      Bundle::Point& point = bundle_.points[i];
      if (point.host >= 0) point.point = moves[point.host] * point.point;
      follow_poses(i, viewpoints);
    });
    linearise();
    return true;
  }

  void update_sigmas() {
    if (layout_.shared_blocks().empty()) return;
    // Damping would pass for information.
    const bool factorised = factor_damping_ <= kSlightDamping || factorise(kSlightDamping);
    for (const auto& [block, shared] : layout_.shared_blocks()) {
      shared->sigma = shared->prior_sigma;
      for (int i = 0; i < 6 && factorised; ++i) {
        const int row = 6 * block + i;
        if (shared->prior_sigma[i] > 0)
          shared->sigma[i] =
              std::sqrt(factor_.solve(Eigen::VectorXd::Unit(system_.gradient.size(), row))[row]);
      }
    }
  }

 private:
  bool factorise(double damping) {
    for (Mat6& block : std::span(system_.blocks).first(layout_.block_count())) {
      block.diagonal() = block.diagonal().array() * (1 + damping) + 1e-9;
    }
    const bool done = factor_.factorize(system_.blocks);
    factor_damping_ = done ? damping : INFINITY;
    return done;
  }

  void linearise() {
    system_ = {};  // frees the old one first
    system_ = reduce(bundle_, layout_, lenses_, loss_, weights_);
  }

  // Fits a point to the poses as they now are. The weights are those from before the poses moved, under which
  // this is the Schur complement's back-substitution, only without its linearisation error.
  ANYRIG_HOT void follow_poses(int index, const std::vector<Viewpoint>& viewpoints) {
    constexpr int kMaxSteps = 3;
    Bundle::Point& point = bundle_.points[index];
    for (int count = 0; count < kMaxSteps; ++count) {
      PointSystem system(point);
      for (const int i : layout_.measurements_of(index)) {
        const Bundle::Measurement& measurement = bundle_.measurements[i];
        const Residual residual = residual_of(measurement.ray, viewpoints[measurement.view], point.point);
        for (const ErrorTerm& term : residual.bearing) system.add(term, weights_[i].bearing);
        if (measurement.ray.inverse_range_weight > 0) system.add(residual.range, weights_[i].range);
      }
      const Vec3 step = -system.covariance() * system.gradient;
      if (!step.allFinite()) return;
      point.point.direction = (point.point.direction + system.tangents * step.head<2>()).normalized();
      point.point.inverse_distance += step.z();
      if (-step.dot(system.gradient) < 100) return;  // too short a step to have left the linear range
    }
  }

  // Takes each ray back to its pixel, and out again through the lens as it now is. False for an impossible
  // lens.
  bool follow_lenses() {
    std::vector<Lens> lenses;
    try {
      for (const Bundle::Camera& camera : bundle_.cameras) lenses.push_back(camera.adjusted_lens());
    } catch (const Error&) {
      return false;
    }
    if (std::ranges::equal(lenses, lenses_, {}, &Lens::intrinsics, &Lens::intrinsics)) return true;
    for_each_index(bundle_.measurements.size(), [&](int i) {
      Bundle::Measurement& measurement = bundle_.measurements[i];
      const int camera = bundle_.views[measurement.view].camera;
      if (camera < 0) return;
      const auto seen = PixelMeasurement::of(measurement.ray, lenses_[camera]);
      const auto bearing = seen ? lenses[camera].unproject(seen->pixel) : std::nullopt;
      if (bearing)
        measurement.ray.whitening =
            (seen->whitening * lenses[camera].project_jacobian(*bearing)).cast<float>();
    });
    lenses_ = std::move(lenses);
    return true;
  }

  Bundle& bundle_;
  CauchyLoss loss_;
  BundleLayout layout_;
  BlockSystem<6> factor_;
  double factor_damping_ = INFINITY;  // while there is no factor
  std::vector<Lens> lenses_;          // that the rays are from
  std::vector<RobustWeights> weights_;
  ReducedSystem system_;
};

}  // namespace

double adjust(Bundle& bundle, const BundleOptions& options) {
  // A long step along a soft mode of a large map bends it a little everywhere, which the next steps mend.
  constexpr int kPatience = 2;
  Solver solver(bundle, options.loss);
  State best = solver.state();
  double damping = kSlightDamping;
  int setbacks = 0;
  for (int count = 0; count < options.max_steps; ++count) {
    const double before = solver.cost();
    const bool stepped = solver.step(damping);
    if (stepped && solver.cost() <= best.cost) {
      const bool settled = before - solver.cost() <= options.min_gain * before;
      best.points = std::vector<Bundle::Point>();  // frees the old ones first
      best = solver.state();
      setbacks = 0;
      damping = std::max(0.1 * damping, 1e-12);
      if (settled) break;
    } else if (!stepped || ++setbacks > kPatience) {
      solver.restore(best);
      setbacks = 0;
      damping *= 1000;
    }
  }
  if (setbacks > 0) solver.restore(best);
  solver.update_sigmas();
  return solver.cost();
}

}  // namespace anyrig
