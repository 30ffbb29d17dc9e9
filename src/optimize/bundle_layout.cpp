#include <algorithm>
#include <numeric>

#include "optimize/reduced_system.hpp"

namespace anyrig {

BundleLayout::BundleLayout(Bundle& bundle)
    : by_point_(bundle.measurements.size()), point_starts_(bundle.points.size() + 1) {
  for (const Bundle::Measurement& measurement : bundle.measurements) ++point_starts_[measurement.point + 1];
  std::partial_sum(point_starts_.begin(), point_starts_.end(), point_starts_.begin());
  std::vector<int> ends = point_starts_;
  for (int i = 0; i < std::ssize(by_point_); ++i) by_point_[ends[bundle.measurements[i].point]++] = i;

  number_blocks(bundle);
  slots_.resize(block_count_);
  first_columns_.resize(block_count_);
  std::iota(first_columns_.begin(), first_columns_.end(), 0);
  std::vector<int> blocks;
  for (int point = 0; point < std::ssize(bundle.points); ++point) {
    blocks.clear();
    for (const int i : measurements_of(point)) {
      const auto [mount, internal, unit, pose] = blocks_of(bundle.measurements[i].view);
      for (const int block : {pose, unit, internal, mount}) {
        if (block >= 0) blocks.push_back(block);
      }
    }
    join(blocks);
  }
  for (const Bundle::Link& link : bundle.links) {
    blocks = {pose_block(link.first), pose_block(link.second)};
    if (blocks[0] >= 0 && blocks[1] >= 0) join(blocks);
  }
  for (int row = 0; row < block_count_; ++row) {
    for (int column = first_columns_[row]; column < row; ++column) {
      int& slot = slots_[row][column - first_columns_[row]];
      if (slot < 0) continue;
      slot = block_count_ + static_cast<int>(links_.size());
      links_.emplace_back(row, column);
    }
  }
}

void BundleLayout::number_blocks(Bundle& bundle) {
  for (const Bundle::Pose& pose : bundle.poses) pose_blocks_.push_back(pose.fixed ? -1 : block_count_++);
  const auto number = [&](SharedBlock& shared) {
    return shared.is_free() ? shared_blocks_.emplace_back(block_count_++, &shared).first : -1;
  };
  const int unit = number(bundle.unit);
  std::vector<ViewBlocks> by_camera;
  for (Bundle::Camera& camera : bundle.cameras) {
    const int internal = number(camera.internal);
    by_camera.push_back({number(camera.mount), internal});
  }
  for (const Bundle::View& view : bundle.views) {
    const ViewBlocks camera = view.camera < 0 ? ViewBlocks() : by_camera[view.camera];
    view_blocks_.push_back({camera.mount, camera.internal, unit, pose_block(view.pose)});
  }
}

// Each row's table reaches back to its first column. Blocks in use are marked 0 until they get their slots.
void BundleLayout::join(std::vector<int>& blocks) {
  std::ranges::sort(blocks);
  blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
  for (std::size_t i = 1; i < blocks.size(); ++i) {
    std::vector<int>& row = slots_[blocks[i]];
    int& first = first_columns_[blocks[i]];
    if (blocks[0] < first) row.insert(row.begin(), std::exchange(first, blocks[0]) - blocks[0], -1);
    for (std::size_t j = 0; j < i; ++j) row[blocks[j] - first] = 0;
  }
}

}  // namespace anyrig
