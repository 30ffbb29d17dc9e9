#pragma once

#include <filesystem>
#include <span>

#include "geometry/lens.hpp"

// What the images and true poses of some datasets need from their calibrations. All throw Error.
namespace anyrig {

// From a camera's sensor.yaml.
SE3 euroc_body_from_cam(const std::filesystem::path& sensor);

// For the rectified camera 0, from perspective.txt and the calib_cam_to_pose.txt beside it.
SE3 kitti_360_vehicle_from_cam0(const std::filesystem::path& perspective);

// One of the five level cameras of NCLT's Ladybug. They lie on their sides, so anyrig sees a square of the
// undistorted image, turned clockwise.
struct NcltCamera {
  static constexpr int kCount = 5;
  static constexpr int kSide = 1068;  // 105 degrees

  // `folder` is the dataset's cam_params, and `number` counts from 1 as its files do.
  NcltCamera(const std::filesystem::path& folder, int number);

  int left = 0;  // of the square in the undistorted image
  int top = 0;
  Intrinsics lens;
  SE3 body_from_cam;
};

// From x y z roll pitch yaw, with the angles in units of `radians`.
SE3 nclt_pose(std::span<const double> numbers, double radians);

}  // namespace anyrig
