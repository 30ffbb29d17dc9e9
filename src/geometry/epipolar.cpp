#include "geometry/epipolar.hpp"

#include <Eigen/Cholesky>

namespace anyrig {
namespace {

using Vec5 = Eigen::Matrix<double, 5, 1>;
using Mat5 = Eigen::Matrix<double, 5, 5>;

// In a rotation vector applied on the left, and two steps across the direction.
struct NormalEquations {
  Eigen::Matrix<double, 3, 2> across;
  Mat5 hessian = Mat5::Zero();
  Vec5 gradient = Vec5::Zero();
};

NormalEquations linearize(const EpipolarMotion& motion, const BearingPairs& pairs, double max_squared_error) {
  const Vec3& t = motion.direction;
  NormalEquations equations;
  equations.across.col(0) = t.unitOrthogonal();
  equations.across.col(1) = t.cross(equations.across.col(0));
  for (int i = 0; i < pairs.size(); ++i) {
    if (!(motion.squared_error(pairs.first[i], pairs.second[i]) < max_squared_error)) continue;
    const Vec3 a = motion.rotation * pairs.first[i];
    const Vec3& b = pairs.second[i];
    const double volume = t.dot(a.cross(b));
    const double weight = 1 / motion.squared_volume_gradient(a, b);
    // The normaliser's own derivative matters: without it, small parallax pulls the epipole into the view.
    const double ratio = volume * weight;
    Vec5 jacobian;
    jacobian.head<3>() = a.cross(b.cross(t) + ratio * t.dot(a) * t);
    jacobian.tail<2>() = equations.across.transpose() * (a.cross(b) + ratio * (t.dot(a) * a + t.dot(b) * b));
    equations.hessian += (weight * jacobian).lazyProduct(jacobian.transpose());
    equations.gradient += ratio * jacobian;
  }
  return equations;
}

}  // namespace

// Horn's closed form: the cofactor matrix of E is t tᵀ R, and R = cofactors ∓ [t]× E.
std::optional<EpipolarMotion> motion_of(const Mat3& essential, const BearingPairs& pairs) {
  Mat3 cofactors;
  for (int i = 0; i < 3; ++i) cofactors.col(i) = essential.col((i + 1) % 3).cross(essential.col((i + 2) % 3));
  int longest = 0;
  cofactors.colwise().squaredNorm().maxCoeff(&longest);
  const Vec3 direction = cofactors.col(longest).normalized();

  for (const double sign : {1, -1}) {
    EpipolarMotion motion{cofactors + sign * SO3::hat(direction) * essential, direction};
    // The wrong rotation puts points in front of one camera and behind the other. Noise flips the sign of
    // both ranges of a distant point, so the direction's sign is a vote weighted by parallax.
    int split_count = 0;
    double vote = 0;
    for (int i = 0; i < pairs.size(); ++i) {
      const Vec2 ranges = motion.signed_ranges(motion.rotation * pairs.first[i], pairs.second[i]);
      split_count += ranges.prod() < 0;
      vote += ranges.sum();
    }
    if (split_count > 1 || !motion.rotation.isUnitary(1e-4)) continue;
    if (vote < 0) motion.direction = -direction;
    return motion;
  }
  return std::nullopt;
}

EpipolarMotion refine(EpipolarMotion motion, const BearingPairs& pairs, double max_squared_error) {
  constexpr int kMaxSteps = 15;
  constexpr double kMaxTurnRad = 0.3;
  SO3 rotation{Eigen::Quaterniond(motion.rotation)};
  motion.rotation = rotation.matrix();
  for (int i = 0; i < kMaxSteps; ++i) {
    NormalEquations equations = linearize(motion, pairs, max_squared_error);
    // Without parallax, nothing else holds the direction.
    equations.hessian.diagonal().array() += max_squared_error;
    Vec5 step = -equations.hessian.llt().solve(equations.gradient);
    if (!step.allFinite()) break;
    if (step.norm() > kMaxTurnRad) step *= kMaxTurnRad / step.norm();
    rotation = SO3::exp(step.head<3>()) * rotation;
    motion = {rotation.matrix(), (motion.direction + equations.across * step.tail<2>()).normalized()};
    if (-step.dot(equations.gradient) < 1e-3 * max_squared_error) break;
  }
  return motion;
}

// A plane with inverse ranges n·first maps bearings by H = R (I + u nᵀ), where u = Rᵀ t. Then
//   HᵀH - I = n vᵀ + v nᵀ,   v = u + |u|² n / 2,
// which is symmetric in n and v: the twin has v as its plane.
std::optional<EpipolarMotion> planar_twin(const EpipolarMotion& motion, const BearingPairs& pairs,
                                          double max_squared_error) {
  Mat3 hessian = Mat3::Zero();
  Vec3 gradient = Vec3::Zero();
  for (int i = 0; i < pairs.size(); ++i) {
    const Vec3& first = pairs.first[i];
    if (!(motion.squared_error(first, pairs.second[i]) < max_squared_error)) continue;
    const Vec3 lever = pairs.second[i].cross(motion.direction);
    hessian += lever.squaredNorm() * first * first.transpose();
    gradient += lever.dot(pairs.second[i].cross(motion.rotation * first)) * first;
  }
  const Vec3 n = -hessian.inverse() * gradient;
  const Vec3 u = motion.rotation.transpose() * motion.direction;
  const Vec3 v = u + n / 2;

  // The twin's u solves n = u + |u|² v / 2. Of two roots, this one keeps both cameras on one side of the
  // plane.
  const double middle = 1 + n.dot(v);
  const Vec3 twin_u =
      n - v * n.squaredNorm() / (middle + std::sqrt(middle * middle - n.squaredNorm() * v.squaredNorm()));
  const Mat3 rotation = motion.rotation * (Mat3::Identity() + u * n.transpose()) *
                        (Mat3::Identity() + twin_u * v.transpose()).inverse();
  const Vec3 direction = rotation * twin_u / twin_u.norm();
  if (!direction.allFinite() || rotation.determinant() <= 0) return std::nullopt;
  return EpipolarMotion{rotation, direction};
}

}  // namespace anyrig
