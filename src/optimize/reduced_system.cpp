#include "optimize/reduced_system.hpp"

#include <algorithm>

#include <Eigen/LU>
#include <tbb/parallel_for.h>

#include "geometry/lens_adjustment.hpp"
#include "optimize/hot.hpp"

namespace anyrig {
namespace {

using Mat63 = Eigen::Matrix<double, 6, 3>;

// How one block of variables is coupled to the point in hand.
struct Coupling {
  int block;
  Mat63 matrix = Mat63::Zero();
};

// How a view's camera moves with each of the shared variables, as a step of its pose would move it.
struct ViewMotions {
  Vec6 by_unit, by_clock;
  Mat6 by_mount;

  ViewMotions(const Bundle& bundle, const Bundle::View& view, const Viewpoint& viewpoint) {
    const Vec3& origin = bundle.poses[view.pose].world_from_rig.translation();
    const SE3 moved = bundle.world_from_rig_at(view);
    by_unit << (viewpoint.centre - moved.translation()) / viewpoint.units_per_m, Vec3::Zero();
    const Vec3 spin = moved.so3() * view.velocity.tail<3>();
    by_clock << moved.so3() * view.velocity.head<3>() + spin.cross(origin - moved.translation()), spin;
    const Mat3 world_from_cam = viewpoint.cam_from_world.transpose();
    by_mount << viewpoint.units_per_m * (moved.so3() * view.rig_from_cam.so3()).matrix(),
        SO3::hat(viewpoint.centre - origin) * world_from_cam, Mat3::Zero(), world_from_cam;
  }
};

struct Scene {
  Bundle& bundle;
  const BundleLayout& layout;
  std::span<const Lens> lenses;
  std::vector<Viewpoint> viewpoints;
  std::vector<ViewMotions> motions;  // if anything is shared
};

// Adds points to a reduced system, one after another.
class Eliminator {
 public:
  Eliminator(const Scene& scene, ReducedSystem& system) : scene_(scene), system_(system) {}

  ANYRIG_HOT void add_point(int index, const CauchyLoss& loss, std::vector<RobustWeights>& weights) {
    Bundle::Point& point = scene_.bundle.points[index];
    PointSystem own(point);
    couplings_.clear();
    double likelihood = 1;  // the product of the weights, which saves a logarithm for each
    for (const int i : scene_.layout.measurements_of(index)) {
      Bundle::Measurement& measurement = scene_.bundle.measurements[i];
      const Residual residual =
          residual_of(measurement.ray, scene_.viewpoints[measurement.view], point.point);
      const double chi2 = residual.bearing_chi2();
      if (likelihood < 1e-200) own.cost += loss.cost_of(std::exchange(likelihood, 1));
      measurement.error = static_cast<float>(std::sqrt(chi2));
      weights[i].bearing = static_cast<float>(loss.weight(chi2));
      likelihood *= weights[i].bearing;
      add_terms<2>(residual.bearing, weights[i].bearing, measurement, own);
      if (measurement.ray.inverse_range_weight > 0) {
        const double range_chi2 = residual.range.value * residual.range.value;
        weights[i].range = static_cast<float>(loss.weight(range_chi2));
        likelihood *= weights[i].range;
        add_terms<1>({residual.range}, weights[i].range, measurement, own);
      }
    }
    const Mat3 covariance = own.covariance();
    point.inverse_distance_sigma = std::sqrt(covariance(2, 2));
    system_.cost += own.cost + loss.cost_of(likelihood);
    for (const Coupling& row : couplings_) {
      const Mat63 gain = row.matrix * covariance;
      system_.gradient.segment<6>(6 * row.block).noalias() -= gain * own.gradient;
      for (const Coupling& column : couplings_) {
        if (column.block > row.block) continue;
        system_.blocks[scene_.layout.slot(row.block, column.block)].noalias() -=
            gain.lazyProduct(column.matrix.transpose());
      }
    }
  }

 private:
  template <int kTerms>
  void add_terms(const std::array<ErrorTerm, kTerms>& terms, double weight,
                 const Bundle::Measurement& measurement, PointSystem& own) {
    using Jacobian = Eigen::Matrix<double, 6, kTerms>;
    const Bundle& bundle = scene_.bundle;
    const Bundle::View& view = bundle.views[measurement.view];
    Eigen::Matrix<double, kTerms, 1> errors;
    Eigen::Matrix<double, kTerms, 3> by_point;
    Jacobian by_pose;
    for (int i = 0; i < kTerms; ++i) {
      errors[i] = terms[i].value;
      by_point.row(i) = own.add(terms[i], weight);
      by_pose.col(i) = terms[i].by_pose(bundle.points[measurement.point].point,
                                        bundle.poses[view.pose].world_from_rig.translation());
    }

    std::array<std::pair<int, Jacobian>, 4> added;
    int count = 0;
    const auto add_block = [&](int block, const Jacobian& jacobian) {
      const Jacobian weighted = weight * jacobian;
      coupling_of(block).noalias() += weighted.lazyProduct(by_point);
      system_.gradient.segment<6>(6 * block).noalias() += weighted * errors;
      added[count++] = {block, jacobian};
      for (const auto& [other, by_other] : std::span(added).first(count)) {
        system_.blocks[scene_.layout.slot(block, other)].noalias() +=
            weighted.lazyProduct(by_other.transpose());
      }
    };
    const BundleLayout::ViewBlocks& blocks = scene_.layout.blocks_of(measurement.view);
    if (blocks.pose >= 0) add_block(blocks.pose, by_pose);
    if (scene_.motions.empty()) return;

    const ViewMotions& motions = scene_.motions[measurement.view];
    if (blocks.unit >= 0) {
      Jacobian by_unit = Jacobian::Zero();
      for (int i = 0; i < kTerms; ++i)
        by_unit(0, i) = terms[i].by_units_per_m + motions.by_unit.dot(by_pose.col(i));
      add_block(blocks.unit, by_unit);
    }
    if (blocks.internal >= 0) {
      Jacobian by_internal = Jacobian::Zero();
      if constexpr (kTerms == 2) by_internal.template topRows<5>() = by_lens(measurement).transpose();
      by_internal.row(5) = motions.by_clock.transpose() * by_pose;
      add_block(blocks.internal, free_mask(bundle.cameras[view.camera].internal).asDiagonal() * by_internal);
    }
    if (blocks.mount >= 0) {
      add_block(blocks.mount, free_mask(bundle.cameras[view.camera].mount).asDiagonal() *
                                  (motions.by_mount.transpose() * by_pose));
    }
  }

  static Vec6 free_mask(const SharedBlock& shared) { return shared.prior_sigma.cwiseSign(); }

  // Taken at the predicted pixel: at the measured one, its noise would bias the lens.
  Eigen::Matrix<double, 2, 5> by_lens(const Bundle::Measurement& measurement) const {
    const Lens& lens = scene_.lenses[scene_.bundle.views[measurement.view].camera];
    const Viewpoint& viewpoint = scene_.viewpoints[measurement.view];
    const Vec3 sight =
        viewpoint.cam_from_world * scene_.bundle.points[measurement.point].point.seen_from(viewpoint.centre);
    const auto seen = PixelMeasurement::of(measurement.ray, lens);
    const auto predicted = lens.project(sight);
    if (!seen || !predicted || !lens.contains(*predicted, -0.1 * lens.width()))
      return Eigen::Matrix<double, 2, 5>::Zero();
    return seen->whitening * pixel_by_lens_step(lens, sight, *predicted);
  }

  Mat63& coupling_of(int block) {
    const auto found = std::ranges::find(couplings_.rbegin(), couplings_.rend(), block, &Coupling::block);
    return (found != couplings_.rend() ? *found : couplings_.emplace_back(Coupling{block})).matrix;
  }

  const Scene& scene_;
  ReducedSystem& system_;
  std::vector<Coupling> couplings_;
};

void add_prior(int block, const SharedBlock& shared, ReducedSystem& system) {
  const auto is_free = shared.prior_sigma.array() > 0;
  const Vec6 information = is_free.select(shared.prior_sigma.array().square().inverse(), 0);
  // A fixed number has no gradient, so any diagonal keeps its step at zero.
  system.blocks[block].diagonal() += is_free.select(information, 1);
  system.gradient.segment<6>(6 * block) += information.cwiseProduct(shared.change);
  system.cost += information.dot(shared.change.cwiseAbs2());
}

// The error is the second pose's offset from where the link puts it, in that place's axes.
void add_link(const Bundle::Link& link, const Bundle& bundle, const BundleLayout& layout,
              ReducedSystem& system) {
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

std::optional<PixelMeasurement> PixelMeasurement::of(const Ray& ray, const Lens& lens) {
  const Vec3 bearing = ray.bearing();
  const auto pixel = lens.project(bearing);
  if (!pixel) return std::nullopt;
  const Mat23 jacobian = lens.project_jacobian(bearing);
  return PixelMeasurement{*pixel, ray.whitening.cast<double>() * jacobian.transpose() *
                                      (jacobian * jacobian.transpose()).inverse()};
}

std::vector<Viewpoint> viewpoints_of(const Bundle& bundle) {
  std::vector<Viewpoint> viewpoints;
  viewpoints.reserve(bundle.views.size());
  for (const Bundle::View& view : bundle.views) viewpoints.push_back(bundle.viewpoint(view));
  return viewpoints;
}

ReducedSystem reduce(Bundle& bundle, const BundleLayout& layout, std::span<const Lens> lenses,
                     const CauchyLoss& loss, std::vector<RobustWeights>& weights) {
  // Parts that depend on the problem alone, summed in order, give the same bits on any number of threads.
  // Each has a whole system of its own, so a large map gets fewer.
  constexpr std::size_t kMaxBytes = 50'000'000;
  const std::size_t slots = layout.block_count() + layout.links().size();
  const int part_count =
      static_cast<int>(std::clamp<std::size_t>(kMaxBytes / (1 + slots * sizeof(Mat6)), 1, 4));
  constexpr int kRun = 64;
  Scene scene{bundle, layout, lenses, viewpoints_of(bundle)};
  for (std::size_t i = 0; i < bundle.views.size() && !layout.shared_blocks().empty(); ++i) {
    scene.motions.emplace_back(bundle, bundle.views[i], scene.viewpoints[i]);
  }
  const int point_count = static_cast<int>(bundle.points.size());
  std::vector<ReducedSystem> parts(part_count);
  tbb::parallel_for(0, part_count, [&](int part) {
    ReducedSystem& system = parts[part];
    system.blocks.assign(slots, Mat6::Zero());
    system.gradient.setZero(6 * layout.block_count());
    Eliminator eliminator(scene, system);
    for (int start = part * kRun; start < point_count; start += part_count * kRun) {
      for (int i = start; i < std::min(start + kRun, point_count); ++i)
        eliminator.add_point(i, loss, weights);
    }
  });
  ReducedSystem sum = std::move(parts[0]);
  for (const ReducedSystem& part : std::span(parts).subspan(1)) {
    for (std::size_t i = 0; i < sum.blocks.size(); ++i) sum.blocks[i] += part.blocks[i];
    sum.gradient += part.gradient;
    sum.cost += part.cost;
  }
  for (const Bundle::Link& link : bundle.links) add_link(link, bundle, layout, sum);
  for (const auto& [block, shared] : layout.shared_blocks()) add_prior(block, *shared, sum);
  return sum;
}

}  // namespace anyrig
