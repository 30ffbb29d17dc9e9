#include "optimize/reduced_system.hpp"

#include <algorithm>

#include <Eigen/LU>
#include <tbb/parallel_for.h>

namespace anyrig {
namespace {

using Mat63 = Eigen::Matrix<double, 6, 3>;

// How one block of variables is coupled to the point in hand.
struct Coupling {
  int block;
  Mat63 matrix = Mat63::Zero();
};

// Adds points to a reduced system, one after another.
class Eliminator {
 public:
  Eliminator(Bundle& bundle, const BundleLayout& layout, const std::vector<Viewpoint>& viewpoints,
             ReducedSystem& system)
      : bundle_(bundle), layout_(layout), viewpoints_(viewpoints), system_(system) {}

  void add_point(int index, const CauchyLoss& loss, std::vector<RobustWeights>& weights) {
    Bundle::Point& point = bundle_.points[index];
    PointSystem own(point);
    couplings_.clear();
    for (const int i : layout_.measurements_of(index)) {
      Bundle::Measurement& measurement = bundle_.measurements[i];
      const Residual residual = residual_of(measurement.ray, viewpoints_[measurement.view], point.point);
      const double chi2 = residual.bearing_chi2();
      measurement.error = static_cast<float>(std::sqrt(chi2));
      weights[i].bearing = static_cast<float>(loss.weight(chi2));
      own.cost += loss.cost(chi2);
      for (const ErrorTerm& term : residual.bearing) add_term(term, weights[i].bearing, measurement.view, point.point, own);
      if (measurement.ray.inverse_range_weight > 0) {
        const double range_chi2 = residual.range.value * residual.range.value;
        weights[i].range = static_cast<float>(loss.weight(range_chi2));
        own.cost += loss.cost(range_chi2);
        add_term(residual.range, weights[i].range, measurement.view, point.point, own);
      }
    }
    const Mat3 covariance = own.covariance();
    point.inverse_distance_sigma = std::sqrt(covariance(2, 2));
    system_.cost += own.cost;
    for (const Coupling& row : couplings_) {
      const Mat63 gain = row.matrix * covariance;
      system_.gradient.segment<6>(6 * row.block).noalias() -= gain * own.gradient;
      for (const Coupling& column : couplings_) {
        if (column.block > row.block) continue;
        system_.blocks[layout_.slot(row.block, column.block)].noalias() -= gain.lazyProduct(column.matrix.transpose());
      }
    }
  }

 private:
  void add_term(const ErrorTerm& term, double weight, int view_index, const AnchoredPoint& point, PointSystem& own) {
    const Vec3 by_point = own.add(term, weight);
    const Bundle::View& view = bundle_.views[view_index];
    const SE3& world_from_rig = bundle_.poses[view.pose].world_from_rig;
    const int pose_block = layout_.pose_block(view.pose);
    const Vec6 by_pose = term.by_pose(point, world_from_rig.translation());
    if (pose_block >= 0) add_block(pose_block, by_pose, by_point, term.value, weight);
    if (const int scale_block = layout_.scale_block(); scale_block >= 0) {
      const Vec3 arm = world_from_rig.so3() * (view.motion.so3() * view.rig_from_cam.translation());
      const Vec6 by_scale = Vec6::Unit(0) * (term.by_units_per_m + by_pose.head<3>().dot(arm));
      add_block(scale_block, by_scale, by_point, term.value, weight);
      if (pose_block >= 0) system_.blocks[layout_.slot(scale_block, pose_block)] += weight * by_scale * by_pose.transpose();
    }
  }

  void add_block(int block, const Vec6& by_block, const Vec3& by_point, double error, double weight) {
    auto coupling = std::find_if(couplings_.rbegin(), couplings_.rend(), [&](const Coupling& c) { return c.block == block; });
    Mat63& matrix = (coupling != couplings_.rend() ? *coupling : couplings_.emplace_back(Coupling{block})).matrix;
    const Vec6 weighted = weight * by_block;
    matrix.noalias() += weighted * by_point.transpose();
    system_.blocks[block].noalias() += weighted * by_block.transpose();
    system_.gradient.segment<6>(6 * block) += error * weighted;
  }

  Bundle& bundle_;
  const BundleLayout& layout_;
  const std::vector<Viewpoint>& viewpoints_;
  ReducedSystem& system_;
  std::vector<Coupling> couplings_;
};

// The error is the second pose's offset from where the link puts it, in that place's axes.
void add_link(const Bundle::Link& link, const Bundle& bundle, const BundleLayout& layout, ReducedSystem& system) {
  const SE3& first = bundle.poses[link.first].world_from_rig;
  const SE3& second = bundle.poses[link.second].world_from_rig;
  const SE3 expected = first * link.first_from_second;
  const SE3 offset = expected.inverse() * second;
  Vec6 error;
  error << offset.translation(), offset.so3().log();
  const Mat3 own_from_world = expected.so3().matrix().transpose();
  Mat6 by_second = Mat6::Zero();
  by_second.topLeftCorner<3, 3>() = by_second.bottomRightCorner<3, 3>() = own_from_world;
  Mat6 by_first = -by_second;
  by_first.topRightCorner<3, 3>() = own_from_world * SO3::hat(second.translation() - first.translation());

  system.cost += error.dot(link.information * error);
  const std::array<std::pair<int, Mat6>, 2> ends{
      {{layout.pose_block(link.first), by_first}, {layout.pose_block(link.second), by_second}}};
  for (const auto& [row, by_row] : ends) {
    if (row < 0) continue;
    const Mat6 weighted = by_row.transpose() * link.information;
    system.gradient.segment<6>(6 * row) += weighted * error;
    for (const auto& [column, by_column] : ends) {
      if (column >= 0 && column <= row) system.blocks[layout.slot(row, column)] += weighted * by_column;
    }
  }
}

}  // namespace

PointSystem::PointSystem(const Bundle::Point& point) {
  const Vec3& direction = point.point.direction;
  tangents.col(0) = direction.unitOrthogonal();
  tangents.col(1) = direction.cross(tangents.col(0));
  if (point.prior == nullptr) return;
  Eigen::Vector4d homogeneous;
  homogeneous << direction, point.point.inverse_distance;
  Eigen::Matrix<double, 4, 3> by_step = Eigen::Matrix<double, 4, 3>::Zero();
  by_step.topLeftCorner<3, 2>() = tangents;
  by_step(3, 2) = 1;
  const Eigen::Vector4d pull = *point.prior * homogeneous;
  hessian = by_step.transpose() * *point.prior * by_step;
  gradient = by_step.transpose() * pull;
  cost = homogeneous.dot(pull);
}

Mat3 PointSystem::covariance() const {
  Mat3 damped = hessian;
  damped.diagonal() = damped.diagonal().array() * (1 + 1e-9) + 1e-6;
  return damped.inverse();
}

std::vector<Viewpoint> viewpoints_of(const Bundle& bundle) {
  std::vector<Viewpoint> viewpoints;
  viewpoints.reserve(bundle.views.size());
  for (const Bundle::View& view : bundle.views) viewpoints.push_back(bundle.viewpoint(view));
  return viewpoints;
}

ReducedSystem reduce(Bundle& bundle, const BundleLayout& layout, const CauchyLoss& loss,
                     std::vector<RobustWeights>& weights) {
  // A fixed number of parts, summed in order, gives the same bits on any number of threads.
  constexpr int kParts = 4;
  constexpr int kRun = 64;
  const std::vector<Viewpoint> viewpoints = viewpoints_of(bundle);
  const int point_count = static_cast<int>(bundle.points.size());
  std::array<ReducedSystem, kParts> parts;
  tbb::parallel_for(0, kParts, [&](int part) {
    ReducedSystem& system = parts[part];
    system.blocks.assign(layout.block_count() + layout.links().size(), Mat6::Zero());
    system.gradient.setZero(6 * layout.block_count());
    Eliminator eliminator(bundle, layout, viewpoints, system);
    for (int start = part * kRun; start < point_count; start += kParts * kRun) {
      for (int i = start; i < std::min(start + kRun, point_count); ++i) eliminator.add_point(i, loss, weights);
    }
  });
  ReducedSystem sum = std::move(parts[0]);
  for (const ReducedSystem& part : std::span(parts).subspan(1)) {
    for (std::size_t i = 0; i < sum.blocks.size(); ++i) sum.blocks[i] += part.blocks[i];
    sum.gradient += part.gradient;
    sum.cost += part.cost;
  }
  for (const Bundle::Link& link : bundle.links) add_link(link, bundle, layout, sum);
  return sum;
}

}  // namespace anyrig
