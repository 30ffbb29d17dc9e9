#pragma once

#include <array>

#include "io/calibration.hpp"
#include "io/rigs/section.hpp"
#include "io/text.hpp"

// One reader for each format of calibration. Each is empty if the content is not of its kind, and throws
// Error if it is, but is wrong.
namespace anyrig {

std::optional<Calibration> read_camchain(std::span<const Section> files);
std::optional<Calibration> read_euroc_sensors(std::span<const Section> files);
std::optional<Calibration> read_camera_infos(std::span<const Section> files);
std::optional<Calibration> read_opencv(std::span<const Section> files);
std::optional<Calibration> read_orb_slam(std::span<const Section> files);
std::optional<Calibration> read_basalt(std::span<const Section> files);
std::optional<Calibration> read_mei(std::span<const Section> files);

// These also read the files that belong beside the one given.
std::optional<Calibration> read_kitti(const std::filesystem::path& path);
std::optional<Calibration> read_colmap(const std::filesystem::path& path);
std::optional<Calibration> read_nclt(const std::filesystem::path& path);

// What several formats share. `place` starts the messages.

// Throws Error unless these are whole numbers of pixels.
void set_size(Intrinsics& lens, double width, double height, const std::string& place);

// From a 3x3 camera matrix, and the coefficients of a distortion model as ROS or Kalibr names it.
Intrinsics lens_from_matrix(std::span<const double> k, const std::string& distortion_model,
                            std::vector<double> coefficients, const std::string& place);

// A rectified camera, from its 3x4 projection matrix.
CalibratedCamera camera_from_projection(std::span<const double> p, const std::string& place);

// The Kannala-Brandt lens that stands in for a pinhole with Devernay and Faugeras's field-of-view distortion.
Intrinsics lens_from_fov(Intrinsics pinhole, double w, const std::string& place);

// ROS's description of a camera, from a file or a bag.
struct CameraInfo {
  std::string place;
  double width = 0;
  double height = 0;
  std::string distortion_model;
  std::vector<double> d, k, r, p;  // r and p may be all zero
  std::array<double, 2> binning{};
  std::array<double, 4> roi{};  // x, y, width, height
};

// Its body is the rectified frame of the left camera of its pair.
CalibratedCamera camera_of(const CameraInfo& info);

// Whether two such cameras were rectified together, and so have one body.
bool form_a_pair(const CalibratedCamera& a, const CalibratedCamera& b);

}  // namespace anyrig
