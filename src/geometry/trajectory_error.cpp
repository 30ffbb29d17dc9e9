#include "geometry/trajectory_error.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>

#include <Eigen/SVD>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

const TimedPose& nearest(const Trajectory& trajectory, TimeNs time_ns) {
  const auto after = std::ranges::upper_bound(trajectory, time_ns, {}, &TimedPose::time_ns);
  if (after == trajectory.begin()) return *after;
  const auto before = after - 1;
  return after != trajectory.end() && after->time_ns - time_ns < time_ns - before->time_ns ? *after : *before;
}

std::vector<Vec3> positions(const Trajectory& trajectory) {
  std::vector<Vec3> points;
  for (const TimedPose& pose : trajectory) points.push_back(pose.world_from_rig.translation());
  return points;
}

Vec3 mean(std::span<const Vec3> points) {
  Vec3 sum = Vec3::Zero();
  for (const Vec3& point : points) sum += point - points.front();
  return points.front() + sum / static_cast<double>(points.size());
}

std::optional<Drift> measure_drift(const PosePairs& pairs, const std::vector<double>& travelled_m,
                                   double scale) {
  constexpr std::size_t kStartEvery = 10;
  Drift sum;
  int count = 0;
  for (std::size_t first = 0; first < travelled_m.size(); first += kStartEvery) {
    for (int length_m = 100; length_m <= 800; length_m += 100) {
      const auto end = std::ranges::upper_bound(travelled_m, travelled_m[first] + length_m);
      if (end == travelled_m.end()) break;
      const auto motion = [&](const Trajectory& path) {
        return path[first].world_from_rig.inverse() * path[end - travelled_m.begin()].world_from_rig;
      };
      const SE3 error = (Similarity{SE3(), scale} * motion(pairs.estimate)).inverse() * motion(pairs.truth);
      sum.translation_pct += 100 * error.translation().norm() / length_m;
      sum.rotation_deg_per_100m += 100 * error.so3().log().norm() * (180 / std::numbers::pi) / length_m;
      ++count;
    }
  }
  if (count == 0) return std::nullopt;
  return Drift{sum.translation_pct / count, sum.rotation_deg_per_100m / count};
}

}  // namespace

PosePairs associate(const Trajectory& estimate, const Trajectory& truth, TimeNs max_gap_ns) {
  const bool truth_is_shorter = truth.size() < estimate.size();
  PosePairs pairs;
  for (const TimedPose& pose : truth_is_shorter ? truth : estimate) {
    const TimedPose& other = nearest(truth_is_shorter ? estimate : truth, pose.time_ns);
    if (std::abs(other.time_ns - pose.time_ns) > max_gap_ns) continue;
    pairs.estimate.push_back(truth_is_shorter ? other : pose);
    pairs.truth.push_back(truth_is_shorter ? pose : other);
  }
  return pairs;
}

Similarity align(std::span<const Vec3> source, std::span<const Vec3> target, bool with_scale) {
  const Vec3 source_mean = mean(source);
  const Vec3 target_mean = mean(target);
  Mat3 covariance = Mat3::Zero();
  double source_spread = 0;
  for (std::size_t i = 0; i < source.size(); ++i) {
    covariance += (target[i] - target_mean) * (source[i] - source_mean).transpose();
    source_spread += (source[i] - source_mean).squaredNorm();
  }
  if (!covariance.allFinite()) throw Error("the positions are too large to align; give them in metres");
  const Eigen::JacobiSVD<Mat3> svd(covariance, Eigen::ComputeFullU | Eigen::ComputeFullV);
  Mat3 u = svd.matrixU();
  if (u.determinant() * svd.matrixV().determinant() < 0) u.col(2) *= -1;  // a rotation, never a mirror image
  const Mat3 rotation = u * svd.matrixV().transpose();
  const double agreement = rotation.cwiseProduct(covariance).sum();
  const double scale = with_scale && agreement > 0 ? agreement / source_spread : 1;
  return {SE3(Eigen::Quaterniond(rotation), Vec3(target_mean - scale * (rotation * source_mean))), scale};
}

TrajectoryError evaluate(const PosePairs& pairs, bool with_scale) {
  if (pairs.truth.size() < 3) {
    throw Error("only " + std::to_string(pairs.truth.size()) + " poses are paired; scoring needs at least 3");
  }
  const std::vector<Vec3> estimate = positions(pairs.estimate);
  const std::vector<Vec3> truth = positions(pairs.truth);
  TrajectoryError result{.truth_from_estimate = align(estimate, truth, with_scale)};
  std::vector<double> travelled_m;
  double sum_of_squares = 0;
  for (std::size_t i = 0; i < truth.size(); ++i) {
    result.errors_m.push_back((result.truth_from_estimate * estimate[i] - truth[i]).norm());
    sum_of_squares += result.errors_m.back() * result.errors_m.back();
    if (i > 0) result.length_m += (truth[i] - truth[i - 1]).norm();
    travelled_m.push_back(result.length_m);
  }
  result.ate_m = std::sqrt(sum_of_squares / static_cast<double>(truth.size()));
  result.drift = measure_drift(pairs, travelled_m, result.truth_from_estimate.scale);
  return result;
}

}  // namespace anyrig
