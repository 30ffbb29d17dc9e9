#include "dense/voxel_cloud.hpp"

#include <bit>
#include <cmath>
#include <utility>

namespace anyrig {
namespace {

constexpr int kStackReach = 3;   // voxels to each side
constexpr float kMaxSigma = 10;  // voxels
constexpr float kGrowth = 1.5;

void blend(Surfel& mean, const Surfel& other) {
  mean.weight += other.weight;
  const float share = other.weight / mean.weight;
  mean.position += share * (other.position - mean.position);
  mean.normal += share * (other.normal - mean.normal);
  mean.rgb += share * (other.rgb - mean.rgb);
}

}  // namespace

void VoxelCloud::add(const Surfel& surfel) {
  const VoxelKey key = voxel_of(surfel.position, size_);
  std::uint32_t& entry = table_[slot_of(key)];
  if (entry > 0) return blend(voxels_[entry - 1].mean, surfel);
  voxels_.push_back({key, surfel});
  entry = static_cast<std::uint32_t>(voxels_.size());
  if (2 * voxels_.size() > table_.size()) resize_table(2 * table_.size());
  if (voxels_.size() > max_voxels_) coarsen();
}

void VoxelCloud::for_each(const std::function<void(const Surfel&)>& visit) const {
  for (const auto& [key, own] : voxels_) {
    int axis = 0;
    if (own.normal.cwiseAbs().maxCoeff(&axis) == 0) continue;
    Surfel stack = own;
    bool is_heaviest = true;
    for (int step = -kStackReach; step <= kStackReach && is_heaviest; ++step) {
      const std::uint32_t entry = step == 0 ? 0 : table_[slot_of(key + step * voxel_stride(axis))];
      if (entry == 0) continue;
      const Surfel& other = voxels_[entry - 1].mean;
      if (other.normal.normalized().dot(own.normal.normalized()) < 0.5F) continue;  // another surface
      is_heaviest = other.weight <= own.weight;
      blend(stack, other);
    }
    stack.normal.normalize();
    if (is_heaviest && 1 / std::sqrt(stack.weight) < kMaxSigma * size_) visit(stack);
  }
}

std::size_t VoxelCloud::slot_of(VoxelKey key) const {
  constexpr VoxelKey kGoldenRatio = 0x9E3779B97F4A7C15;
  std::size_t slot = (key * kGoldenRatio) >> (64 - std::countr_zero(table_.size()));
  while (table_[slot] > 0 && voxels_[table_[slot] - 1].key != key) slot = (slot + 1) & (table_.size() - 1);
  return slot;
}

void VoxelCloud::resize_table(std::size_t slots) {
  table_.assign(slots, 0);
  for (std::uint32_t i = 0; i < voxels_.size(); ++i) table_[slot_of(voxels_[i].key)] = i + 1;
}

void VoxelCloud::coarsen() {
  size_ *= kGrowth;
  std::deque<Voxel> old = std::exchange(voxels_, {});
  resize_table(table_.size());
  for (; !old.empty(); old.pop_front()) add(old.front().mean);
}

}  // namespace anyrig
