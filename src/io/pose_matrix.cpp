#include "io/pose_matrix.hpp"

#include <algorithm>
#include <array>

#include "geometry/error.hpp"

namespace anyrig {

SE3 pose_from_matrix(std::span<const double> numbers, const std::string& place) {
  if (numbers.size() != 12 && numbers.size() != 16) {
    throw Error(place + " has " + std::to_string(numbers.size()) + " numbers; give a 4x4 matrix");
  }
  if (numbers.size() == 16 && !std::ranges::equal(numbers.last(4), std::array{0.0, 0.0, 0.0, 1.0})) {
    throw Error(place + ": the last row must be 0 0 0 1; check that the matrix is not transposed");
  }
  const Eigen::Map<const Eigen::Matrix<double, 3, 4, Eigen::RowMajor>> matrix(numbers.data());
  const Mat3 rotation = matrix.leftCols<3>();

  constexpr double kRounding = 5e-3;  // admits a matrix printed with three decimals
  if (!((rotation.transpose() * rotation - Mat3::Identity()).norm() < kRounding)) {
    throw Error(place +
                " is not a rotation matrix: its rows must be perpendicular unit vectors; look for a " +
                "mistyped number");
  }
  if (rotation.determinant() < 0) {
    throw Error(place + " is not a rotation matrix but a reflection; look for an axis with the wrong sign");
  }
  return {Eigen::Quaterniond(rotation), matrix.col(3)};
}

SE3 pose_from_parts(std::span<const double> rotation, std::span<const double> translation,
                    const std::string& place) {
  std::array<double, 12> matrix{};
  for (std::size_t i = 0; i < matrix.size(); ++i)
    matrix[i] = i % 4 < 3 ? rotation[i - i / 4] : translation[i / 4];
  return pose_from_matrix(matrix, place);
}

SE3 pose_from_quaternion(std::span<const double> numbers, const std::string& place) {
  const Eigen::Quaterniond rotation(numbers[6], numbers[3], numbers[4], numbers[5]);
  if (!(std::abs(rotation.norm() - 1) <= 0.01))
    throw Error(place + ": qx qy qz qw is not a unit quaternion; look for a mistyped or misplaced number");
  return {rotation, Vec3(numbers[0], numbers[1], numbers[2])};
}

}  // namespace anyrig
