#pragma once

#include <vector>

#include "calibration/degree.hpp"
#include "geometry/lens.hpp"

namespace anyrig {

class Epipolar;
class Pyramid;

// The five degrees of freedom of an essential matrix, in radians from a given one: a rotation vector applied
// to the second camera, then two tilts of the baseline in the first camera's frame.
using Turn = Eigen::Matrix<double, 5, 1>;
using TurnMatrix = Eigen::Matrix<double, 5, 5>;

// Two calibrated cameras with a shared view.
struct CameraPair {
  Lens first, second;
  SE3 second_from_first;

  // The angle of the coarser camera's pixel, at the level that is matched.
  double pixel_rad() const;
  // Inverse ranges count in baselines. Cameras that turn towards each other look at this one, others at 0.
  double typical_inverse_range() const;
  // Whether the second camera sees a pixel of the first, at the typical range.
  bool shares(const Epipolar& epipolar, const Vec2& pixel) const;
  // The shared pixels of an even grid over the first image, and their share of the grid.
  std::vector<Vec2> shared_grid() const;
  double overlap() const;
};

struct ImagePair {
  const Pyramid& first;
  const Pyramid& second;
};

// The pyramid level to match in: large images have more pixels than detail.
int matching_level(const Lens& lens);

// Where the second bearing of a match lies, in radians from where a point at infinity would.
struct EpipolarOffset {
  double across = 0;    // the epipolar plane: the vertical offset of a rectified pair
  double parallax = 0;  // along it; negative beyond infinity
  Turn slope;           // of `across`
};

// A pair's epipolar geometry after a turn.
class Epipolar {
 public:
  Epipolar(const SE3& given_second_from_first, const Turn& turn);

  SE3 second_from_first() const;

  // Where the second camera sees the point at an inverse range, in baselines, along a bearing of the first.
  Vec3 direction_of(const Vec3& first, double inverse_range) const {
    return rotation_ * (first - inverse_range * baseline_);
  }

  // Near the baseline, epipolar planes are too crowded to tell anything.
  bool is_near_epipole(const Vec3& first) const { return std::abs(first.dot(baseline_)) > 0.95; }

  // The normal of a bearing's epipolar plane, in the second camera's frame.
  Vec3 normal_of(const Vec3& first) const { return rotation_ * baseline_.cross(first).normalized(); }

  EpipolarOffset offset_of(const Vec3& first, const Vec3& second) const;

  // The turn that results when the first camera rotates in its mount, per rotation vector.
  Eigen::Matrix<double, 5, 3> turn_by_first() const;

 private:
  Mat3 rotation_;
  Vec3 baseline_;  // towards the second camera, in the first one's frame
  Eigen::Matrix<double, 3, 2> tilts_;
  double length_m_;
};

}  // namespace anyrig
