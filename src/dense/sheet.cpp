#include "dense/sheet.hpp"

#include <cmath>

#include <tbb/parallel_for.h>

#include "dense/depth_map.hpp"

namespace anyrig {
namespace {

constexpr int kReach = 2;        // cells to each side that make a tangent
constexpr float kSteepest = 12;  // the tangent of 85°; a larger step in range is an edge

Eigen::Affine3f affine(const Similarity& similarity) {
  return Eigen::Affine3f(similarity.rigid.matrix().cast<float>()).scale(static_cast<float>(similarity.scale));
}

Sheet sheet_of(const PlacedDepth& placed) {
  const DepthMap depth = unpack(*placed.image);
  const Grid& grid = depth.grid;
  const Similarity world_from_cam = placed.world_from_keyframe * Similarity{placed.image->rig_from_cam};
  const Eigen::Affine3f to_world = affine(world_from_cam);
  Sheet sheet{grid, affine(world_from_cam.inverse()), std::vector<Surfel>(depth.confidences.total())};
  const float* const inverse_ranges = depth.inverse_range[0];
  for (int cell = 0; cell < std::ssize(sheet.surfels); ++cell) {
    if (inverse_ranges[cell] > 0)
      sheet.surfels[cell].position =
          to_world * (bearing_of(grid, cell % grid.width, cell / grid.width) / inverse_ranges[cell]);
  }

  const auto walk = [&](int cell, int stride) -> const Vec3f& {
    for (int step = 0; step < kReach; ++step, cell += stride) {
      const float change = std::abs(inverse_ranges[cell + stride] - inverse_ranges[cell]);
      if (inverse_ranges[cell + stride] == 0 || change * grid.focal > kSteepest * inverse_ranges[cell]) break;
    }
    return sheet.surfels[cell].position;
  };
  for (int y = kReach; y < grid.height - kReach; ++y) {
    for (int x = kReach; x < grid.width - kReach; ++x) {
      const int cell = y * grid.width + x;
      if (inverse_ranges[cell] == 0) continue;
      const Vec3f normal =
          (walk(cell, grid.width) - walk(cell, -grid.width)).cross(walk(cell, 1) - walk(cell, -1));
      if (normal.squaredNorm() == 0) continue;
      const float inverse_sigma =
          static_cast<float>(depth.confidences(y, x) / world_from_cam.scale) * inverse_ranges[cell];
      const cv::Vec3b& bgr = depth.bgr(y, x);
      Surfel& surfel = sheet.surfels[cell];
      surfel = {surfel.position, normal.normalized(), Vec3f(bgr[2], bgr[1], bgr[0]),
                inverse_sigma * inverse_sigma};
    }
  }
  return sheet;
}

}  // namespace

std::vector<Sheet> sheets_of(const PlacedSubmap& submap) {
  std::vector<Sheet> sheets(submap.size());
  tbb::parallel_for(std::size_t{0}, submap.size(), [&](std::size_t i) { sheets[i] = sheet_of(submap[i]); });
  return sheets;
}

}  // namespace anyrig
