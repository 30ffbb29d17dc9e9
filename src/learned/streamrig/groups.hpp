#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <span>
#include <vector>

#include "geometry/types.hpp"

namespace anyrig {

// A front end's tokens for one group, as the bits of bfloat16.
using Features = std::vector<std::uint16_t>;

// Views that the front end saw together, with their labels: one rig, or for Stage I a few frames of one
// camera. Their features stay on disk.
struct Group {
  static constexpr int kAllCameras = -1;

  TimeNs time_ns = 0;
  int camera = kAllCameras;
  std::vector<SE3> world_from_views;
  std::shared_ptr<const std::filesystem::path> file;
  std::int64_t offset = 0;  // of the features

  // Throws Error.
  void read_features(std::span<std::uint16_t> features) const;
};

// The file gets its name only once it is complete. Throws Error.
class GroupWriter {
 public:
  explicit GroupWriter(std::filesystem::path path);

  void add(const Group& group, const Features& features);
  void finish();

 private:
  void check() const;

  std::filesystem::path path_, partial_;
  std::ofstream out_;
};

// Throws Error if the file does not hold groups of this size.
std::vector<Group> read_groups(const std::filesystem::path& path, int views, std::int64_t feature_count);

}  // namespace anyrig
