#pragma once

#include <random>

#include "geometry/types.hpp"

namespace anyrig {

// Seeded random geometry for tests.
class Sampler {
 public:
  explicit Sampler(int seed) : random_(seed) {}

  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }
  double normal(double sigma) { return sigma * normal_(random_); }
  Vec3 vector(double sigma) { return Vec3{normal(sigma), normal(sigma), normal(sigma)}; }
  Vec3 direction() { return vector(1).normalized(); }
  Vec3 direction_ahead() { return Vec3{uniform(-0.7, 0.7), uniform(-0.45, 0.45), 1}.normalized(); }
  Vec3 noisy_bearing(const Vec3& point, double sigma_rad) {
    return (point.normalized() + vector(sigma_rad)).normalized();
  }
  SE3 pose(double sigma_rad, double sigma_m) { return SE3{SO3::exp(vector(sigma_rad)), vector(sigma_m)}; }

 private:
  std::mt19937 random_;
  std::normal_distribution<double> normal_;
};

}  // namespace anyrig
