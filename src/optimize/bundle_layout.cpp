#include <algorithm>
#include <numeric>

#include "optimize/reduced_system.hpp"

namespace anyrig {

BundleLayout::BundleLayout(const Bundle& bundle)
    : by_point_(bundle.measurements.size()), point_starts_(bundle.points.size() + 1) {
  for (const Bundle::Measurement& measurement : bundle.measurements) ++point_starts_[measurement.point + 1];
  std::partial_sum(point_starts_.begin(), point_starts_.end(), point_starts_.begin());
  std::vector<int> ends = point_starts_;
  for (int i = 0; i < std::ssize(by_point_); ++i) by_point_[ends[bundle.measurements[i].point]++] = i;

  for (const Bundle::Pose& pose : bundle.poses) pose_blocks_.push_back(pose.fixed ? -1 : block_count_++);
  if (bundle.units_per_m_sigma) scale_block_ = block_count_++;

  // Each row's table reaches back to its first column, and marks the blocks in use with 0 for now.
  slots_.resize(block_count_);
  first_columns_.resize(block_count_);
  std::iota(first_columns_.begin(), first_columns_.end(), 0);
  std::vector<int> blocks;
  const auto join_blocks = [&] {
    std::erase(blocks, -1);
    std::ranges::sort(blocks);
    blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
    for (std::size_t i = 1; i < blocks.size(); ++i) {
      std::vector<int>& row = slots_[blocks[i]];
      int& first = first_columns_[blocks[i]];
      if (blocks[0] < first) row.insert(row.begin(), std::exchange(first, blocks[0]) - blocks[0], -1);
      for (std::size_t j = 0; j < i; ++j) row[blocks[j] - first] = 0;
    }
  };
  for (int point = 0; point < std::ssize(bundle.points); ++point) {
    blocks = {scale_block_};
    for (const int i : measurements_of(point)) blocks.push_back(pose_block(bundle.views[bundle.measurements[i].view].pose));
    join_blocks();
  }
  for (const Bundle::Link& link : bundle.links) {
    blocks = {pose_block(link.first), pose_block(link.second)};
    join_blocks();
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

}  // namespace anyrig
