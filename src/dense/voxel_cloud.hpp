#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "dense/sheet.hpp"
#include "dense/voxel.hpp"

namespace anyrig {

// Averages surfels in voxels. Its memory is bounded: the voxels grow whenever there would be too many.
class VoxelCloud {
 public:
  VoxelCloud(float voxel_size, std::size_t max_voxels) : size_(voxel_size), max_voxels_(max_voxels) {}

  void add(const Surfel& surfel);

  // Gives the surface one voxel thick: voxels that are stacked along their normal become one surfel. Distant
  // glimpses, whose range is far less certain than a voxel, are left out.
  void for_each(const std::function<void(const Surfel&)>& visit) const;

 private:
  struct Voxel {
    VoxelKey key;
    Surfel mean;
  };

  std::size_t slot_of(VoxelKey key) const;
  void resize_table(std::size_t slots);
  void coarsen();

  float size_;
  std::size_t max_voxels_;
  std::deque<Voxel> voxels_;  // in order of arrival, which makes the result repeat
  std::vector<std::uint32_t> table_ =
      std::vector<std::uint32_t>(1024);  // open addressing; an index + 1, or 0
};

}  // namespace anyrig
