#pragma once

#include <optional>
#include <span>
#include <vector>

#include <Eigen/LU>

#include "optimize/block_system.hpp"
#include "optimize/bundle.hpp"

namespace anyrig {

// Which blocks of six variables a bundle has, and which of them meet in a point or a link.
class BundleLayout {
 public:
  // The blocks that a view's measurements depend on, in falling order; -1 for what is fixed.
  struct ViewBlocks {
    int mount = -1;
    int internal = -1;
    int unit = -1;
    int pose = -1;
  };

  explicit BundleLayout(Bundle& bundle);

  std::span<const int> measurements_of(int point) const {
    return std::span(by_point_).subspan(point_starts_[point],
                                        point_starts_[point + 1] - point_starts_[point]);
  }

  int pose_block(int pose) const { return pose_blocks_[pose]; }
  const ViewBlocks& blocks_of(int view) const { return view_blocks_[view]; }
  const std::vector<std::pair<int, SharedBlock*>>& shared_blocks() const { return shared_blocks_; }

  int block_count() const { return block_count_; }
  const std::vector<std::pair<int, int>>& links() const { return links_; }

  // Where block (row, column), with row >= column, is stored.
  int slot(int row, int column) const {
    return row == column ? row : slots_[row][column - first_columns_[row]];
  }

 private:
  void number_blocks(Bundle& bundle);
  void join(std::vector<int>& blocks);

  std::vector<int> by_point_, point_starts_, pose_blocks_;
  std::vector<ViewBlocks> view_blocks_;
  std::vector<std::pair<int, SharedBlock*>> shared_blocks_;
  int block_count_ = 0;
  std::vector<std::pair<int, int>> links_;
  std::vector<int> first_columns_;
  std::vector<std::vector<int>> slots_;
};

// The normal equations that remain when the points are eliminated.
struct ReducedSystem {
  std::vector<Mat6> blocks;  // by slot
  Eigen::VectorXd gradient;
  double cost = 0;
};

// A point's own normal equations, for a step along `tangents` and in inverse distance.
struct PointSystem {
  Eigen::Matrix<double, 3, 2> tangents;
  Mat3 hessian = Mat3::Zero();
  Vec3 gradient = Vec3::Zero();
  double cost = 0;

  explicit PointSystem(const Bundle::Point& point) {
    const Vec3& direction = point.point.direction;
    tangents.col(0) = direction.unitOrthogonal();
    tangents.col(1) = direction.cross(tangents.col(0));
    if (point.prior == nullptr) return;
    const PointPrior& prior = *point.prior;
    const Eigen::Vector4d homogeneous(direction.x(), direction.y(), direction.z(),
                                      point.point.inverse_distance);
    const Eigen::Vector4d pull = prior * homogeneous;
    const Eigen::Matrix<double, 4, 2> turned = prior.leftCols<3>() * tangents;
    hessian << tangents.transpose() * turned.topRows<3>(), turned.row(3).transpose(), turned.row(3),
        prior(3, 3);
    gradient << tangents.transpose() * pull.head<3>(), pull[3];
    cost = homogeneous.dot(pull);
  }

  // Returns the term's derivative by the step.
  Vec3 add(const ErrorTerm& term, double weight) {
    Vec3 jacobian;
    jacobian << tangents.transpose() * term.by_sight, term.by_inverse_distance;
    hessian.noalias() += (weight * jacobian) * jacobian.transpose();
    gradient += (weight * term.value) * jacobian;
    return jacobian;
  }

  Mat3 covariance() const {
    Mat3 damped = hessian;
    damped.diagonal() = damped.diagonal().array() * (1 + 1e-9) + 1e-6;
    return damped.inverse();
  }
};

// What a ray was made from.
struct PixelMeasurement {
  Vec2 pixel;
  Mat2 whitening;

  static std::optional<PixelMeasurement> of(const Ray& ray, const Lens& lens);
};

// The robust weights of a measurement's bearing and range.
struct RobustWeights {
  float bearing = 1;
  float range = 1;
};

// Linearises the bundle, and notes each measurement's error and weights and each point's sigma.
ReducedSystem reduce(Bundle& bundle, const BundleLayout& layout, std::span<const Lens> lenses,
                     const CauchyLoss& loss, std::vector<RobustWeights>& weights);

std::vector<Viewpoint> viewpoints_of(const Bundle& bundle);

}  // namespace anyrig
