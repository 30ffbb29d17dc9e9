#pragma once

#include <algorithm>

#include "dense/depth_map.hpp"

namespace anyrig {

// An empty room of 4 × 5 m around the origin, for depth that is known exactly.
inline const Vec3f kRoomHalves(2, 1.3F, 2.5F);
inline const Grid kRoomGrid{96, 72, 75, {47.5F, 35.5F}};

// The nearest wall's distance, positive inside, and its normal.
inline std::pair<float, Vec3f> nearest_wall(const Vec3f& point) {
  int axis = 0;
  const float distance = (kRoomHalves - point.cwiseAbs()).minCoeff(&axis);
  return {distance, -std::copysign(1.0F, point[axis]) * Vec3f::Unit(axis)};
}

inline DepthMap room_depth(const SE3& room_from_cam) {
  const Sophus::SE3f pose = room_from_cam.cast<float>();
  DepthMap depth(kRoomGrid);
  depth.bgr = cv::Vec3b(10, 120, 250);
  for (int y = 0; y < kRoomGrid.height; ++y) {
    for (int x = 0; x < kRoomGrid.width; ++x) {
      const Eigen::Array3f ray = pose.so3() * bearing_of(kRoomGrid, x, y);
      const Eigen::Array3f ahead = kRoomHalves.array() - ray.sign() * pose.translation().array();
      depth.set(x, y, (ray.abs() / ahead).maxCoeff(), 200);
    }
  }
  return depth;
}

}  // namespace anyrig
