#include "dense/surface.hpp"

#include <tbb/parallel_for_each.h>

#include "dense/depth_map.hpp"
#include "dense/spline.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kMaxVoxels = 8'000'000;

// A little less than what a typical cell covers, since many views interleave.
float voxel_size(std::span<const PlacedSubmap> submaps) {
  constexpr double kVoxelsPerCell = 1.4;
  constexpr int kStride = 101;
  std::vector<double> widths;
  for (const PlacedSubmap& submap : submaps) {
    const auto& [image, world_from_keyframe] = submap.front();
    const DepthMap depth = unpack(*image);
    for (int cell = 0; cell < depth.grid.width * depth.grid.height; cell += kStride) {
      if (depth.confidences(cell) > 0)
        widths.push_back(world_from_keyframe.scale / (depth.inverse_range(cell) * depth.grid.focal));
    }
  }
  return widths.empty() ? 1 : static_cast<float>(median(std::move(widths)) / kVoxelsPerCell);
}

}  // namespace

VoxelCloud fuse_surface(std::span<const PlacedSubmap> submaps, const std::function<void(double)>& progress) {
  constexpr double kPasses = 3;
  int visits = 0;
  const auto advance = [&] { progress(++visits / (kPasses * static_cast<double>(submaps.size()))); };
  const std::vector<std::vector<Pull>> pulls = tie_anchors(submaps, advance);

  VoxelCloud cloud(voxel_size(submaps), kMaxVoxels);
  for (std::size_t submap = 0; submap < submaps.size(); ++submap, advance()) {
    const Spline spline(pulls[submap]);
    std::vector<Sheet> sheets = sheets_of(submaps[submap]);
    tbb::parallel_for_each(sheets, [&](Sheet& sheet) { spline.warp(sheet.surfels); });
    for (const Sheet& sheet : sheets) {
      for (const Surfel& surfel : sheet.surfels) {
        if (surfel.weight > 0) cloud.add(surfel);
      }
    }
  }
  return cloud;
}

}  // namespace anyrig
