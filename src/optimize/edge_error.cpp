#include "optimize/edge_error.hpp"

#include <sophus/sim3.hpp>

namespace anyrig {
namespace {

// a⁻¹ * b
Similarity between(const Similarity& a, const Similarity& b) {
  const SO3 back = a.rigid.so3().inverse();
  return {SE3(back * b.rigid.so3(), back * (b.rigid.translation() - a.rigid.translation()) / a.scale),
          b.scale / a.scale};
}

// SO(3)'s inverse right Jacobian is I + [φ]× / 2 + c [φ]×², with c = (1 - θ/2 cot θ/2) / θ² and θ = |φ|.
struct Curvature {
  double c;
  double slope;  // dc/dθ over θ
};

Curvature curvature_at(double theta2) {
  if (theta2 < 0.01) return {1.0 / 12 + theta2 * (1.0 / 720 + theta2 / 30240), 1.0 / 360 + theta2 / 7560};
  const double half = std::sqrt(theta2) / 2;
  const double h = half / std::tan(half);
  return {(1 - h) / theta2, (h * h + h + theta2 / 4 - 2) / (theta2 * theta2)};
}

}  // namespace

// The true exponential moves a group of nodes as one body, however long the step.
Similarity after_step(const Similarity& world_from_node, const Vec7& step) {
  if (step[6] == 0) return world_from_node * Similarity{SE3::exp(step.head<6>())};
  const SE3 rigid(SO3::exp(step.segment<3>(3)), Sophus::Sim3d::exp(step).translation());
  return world_from_node * Similarity{rigid, std::exp(step[6])};
}

EdgeError::EdgeError(const Similarity& measured_first_from_second, const Similarity& world_from_first,
                     const Similarity& world_from_second)
    : first_from_second_(between(world_from_first, world_from_second)) {
  const Similarity error = between(measured_first_from_second, first_from_second_);
  const Vec3 phi = error.rigid.so3().log();
  const Vec3& t = error.rigid.translation();
  error_scale_ = error.scale;
  residual_.head<3>() = t - phi.cross(t / 2 - curvature_at(phi.squaredNorm()).c * phi.cross(t));
  residual_.segment<3>(3) = phi;
  residual_[6] = std::log(error.scale);
}

// SE(3)'s inverse right Jacobian has SO(3)'s on its diagonal, and above it the derivative of that along ρ.
Mat7 EdgeError::second_jacobian() const {
  const Vec3 rho = residual_.head<3>();
  const Vec3 phi = residual_.segment<3>(3);
  const auto [c, slope] = curvature_at(phi.squaredNorm());
  const Mat3 phi_twice = phi * phi.transpose() - phi.squaredNorm() * Mat3::Identity();
  const Mat3 mixed = phi * rho.transpose() + rho * phi.transpose() - 2 * phi.dot(rho) * Mat3::Identity();
  const Mat3 diagonal = Mat3::Identity() + SO3::hat(phi / 2) + c * phi_twice;

  Mat7 jacobian = Mat7::Identity();
  jacobian.block<3, 3>(0, 0) = error_scale_ * diagonal;
  jacobian.block<3, 3>(0, 3) = SO3::hat(rho / 2) + c * mixed + slope * phi.dot(rho) * phi_twice;
  jacobian.block<3, 3>(3, 3) = diagonal;
  return jacobian;
}

// Minus the adjoint of second_from_first.
Mat7 EdgeError::second_step_from_first() const {
  const Mat3 back = first_from_second_.rigid.rotationMatrix().transpose();
  const Vec3 offset = back * first_from_second_.rigid.translation() / first_from_second_.scale;
  Mat7 result = -Mat7::Identity();
  result.block<3, 3>(0, 0) = back * (-1 / first_from_second_.scale);
  result.block<3, 3>(0, 3) = SO3::hat(offset) * back;
  result.block<3, 1>(0, 6) = -offset;
  result.block<3, 3>(3, 3) = -back;
  return result;
}

}  // namespace anyrig
