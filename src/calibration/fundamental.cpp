#include "calibration/fundamental.hpp"

#include <algorithm>

#include <Eigen/Eigenvalues>

#include "geometry/ransac.hpp"

namespace anyrig {
namespace {

using Vec9 = Eigen::Matrix<double, 9, 1>;
using Mat9 = Eigen::Matrix<double, 9, 9>;

constexpr int kMinEpipolarInliers = 40;

// second' F first is this times F's entries.
Vec9 row_of(const PointPair& pair, double bend) {
  return (straightened(pair.second, bend) * straightened(pair.first, bend).transpose()).reshaped();
}

// Sampson's normaliser, in the distorted images: in straightened ones, shrinking them would pass for a fit.
double squared_gradient(const Mat3& matrix, const PointPair& pair, double bend) {
  const auto along = [&](const Vec3& line, const Vec2& point) {
    return (line.head<2>() + 2 * bend * line.z() * point).squaredNorm();
  };
  return along(matrix * straightened(pair.first, bend), pair.second) +
         along(matrix.transpose() * straightened(pair.second, bend), pair.first) + 1e-18;
}

double squared_error(const Mat3& matrix, const PointPair& pair, double bend) {
  const double value = straightened(pair.second, bend).dot(matrix * straightened(pair.first, bend));
  return value * value / squared_gradient(matrix, pair, bend);
}

}  // namespace

std::optional<FundamentalFit> fit_fundamental(std::span<const PointPair> pairs, double bend,
                                              double threshold) {
  constexpr int kReweightings = 4;
  constexpr double kMinGap = 6;  // between the squared errors of the two best matrices
  const int size = static_cast<int>(pairs.size());
  if (size < kMinEpipolarInliers) return std::nullopt;
  const double max_squared = threshold * threshold;

  Eigen::SelfAdjointEigenSolver<Mat9> solver;
  const auto solve = [&](const Mat9& normal) -> Mat3 {
    return solver.compute(normal).eigenvectors().col(0).reshaped(3, 3);
  };
  Ransac ransac(size,
                {.sample_size = 8, .max_squared_error = max_squared, .min_trials = 30, .max_trials = 100});
  const auto propose = [&] {
    Mat9 normal = Mat9::Zero();
    for (const int i : ransac.draw<8>(size))
      normal += row_of(pairs[i], bend) * row_of(pairs[i], bend).transpose();
    return std::array{solve(normal)};
  };
  const auto error_of = [&](const Mat3& matrix, int i) { return squared_error(matrix, pairs[i], bend); };
  FundamentalFit fit{ransac.run(propose, error_of).front().model};

  for (int pass = 0; pass < kReweightings; ++pass) {
    Mat9 normal = Mat9::Zero();
    int inliers = 0;
    for (const PointPair& pair : pairs) {
      if (squared_error(fit.matrix, pair, bend) > max_squared) continue;
      const Vec9 row = row_of(pair, bend);
      // The constant keeps the points at the epipole from taking over.
      normal += row * row.transpose() / (squared_gradient(fit.matrix, pair, bend) + 0.01);
      ++inliers;
    }
    if (inliers < kMinEpipolarInliers) return std::nullopt;
    fit.matrix = solve(normal);
  }
  fit.is_unique = solver.eigenvalues()[1] > kMinGap * solver.eigenvalues()[0];
  for (int i = 0; i < size; ++i) fit.cost += std::min(error_of(fit.matrix, i) / max_squared, 1.0) / size;
  return fit;
}

}  // namespace anyrig
