// cam_params/K_camN.csv and x_lb3_cN.csv.

#include <numbers>

#include "io/rigs/datasets.hpp"
#include "io/rigs/formats.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr double kRadiansPerDegree = std::numbers::pi / 180;
constexpr std::array kBodyFromLadybug{0.035, 0.002, -1.23, -179.93, -0.23, 0.50};  // from the dataset's paper

std::vector<double> read_numbers(const fs::path& path, std::size_t count) {
  Row all{path.string()};
  for (const Row& row : read_rows(path))
    all.fields.insert(all.fields.end(), row.fields.begin(), row.fields.end());
  return all.numbers(0, count);
}

}  // namespace

SE3 nclt_pose(std::span<const double> numbers, double radians) {
  const auto turn = [&](int axis) {
    return Eigen::AngleAxisd(std::remainder(numbers[3 + axis] * radians, 2 * std::numbers::pi),
                             Vec3::Unit(axis));
  };
  return {Eigen::Quaterniond(turn(2) * turn(1) * turn(0)), Vec3(numbers[0], numbers[1], numbers[2])};
}

NcltCamera::NcltCamera(const fs::path& folder, int number) {
  const fs::path matrix = folder / ("K_cam" + std::to_string(number) + ".csv");
  const Intrinsics lying = lens_from_matrix(read_numbers(matrix, 9), "none", {}, matrix.string());
  if (std::abs(lying.cx) + std::abs(lying.cy) > 1e4)
    throw Error(matrix.string() +
                ": the principal point is far outside the image; restore the dataset's file");
  left = static_cast<int>(std::lround(lying.cx)) - kSide / 2;
  top = static_cast<int>(std::lround(lying.cy)) - kSide / 2;
  lens = {LensModel::kPinhole,          kSide,           kSide, lying.fy, lying.fx,
          kSide - 1 - (lying.cy - top), lying.cx - left, {}};

  const std::vector<double> mount = read_numbers(folder / ("x_lb3_c" + std::to_string(number) + ".csv"), 6);
  body_from_cam = nclt_pose(kBodyFromLadybug, kRadiansPerDegree) * nclt_pose(mount, kRadiansPerDegree) *
                  SE3::rotZ(-std::numbers::pi / 2);
}

// A bare matrix says nothing of itself, so this format alone goes by its name.
std::optional<Calibration> read_nclt(const fs::path& path) {
  if (path.filename() != "K_cam1.csv") return std::nullopt;
  Calibration calibration{"NCLT"};
  for (int number = 1; number <= NcltCamera::kCount; ++number) {
    const NcltCamera camera(path.parent_path(), number);
    calibration.cameras.push_back({path.parent_path().string(), camera.lens, camera.body_from_cam});
  }
  return calibration;
}

}  // namespace anyrig
