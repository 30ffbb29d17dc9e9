#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "atlas/sparse_model.hpp"
#include "io/colmap.hpp"
#include "io/pinhole_view.hpp"
#include "io/recording.hpp"

namespace anyrig {

struct RunStart;

// The newest run's keyframes as a COLMAP model with undistorted images.
class ColmapExport {
 public:
  // Throws Error if the run's recording is gone, or nothing can be exported.
  ColmapExport(const SparseModel& sparse, RunStart run, std::span<const int> cameras);

  // Reads the recording, so it works once. Returns a line that says what was written.
  std::string write(const std::filesystem::path& folder);

 private:
  void add_images(const SparseModel::Shot& shot);
  void drop_lone_features();
  void write_images(const std::filesystem::path& folder);

  std::unique_ptr<Recording> recording_;
  ColmapModel model_;
  std::vector<PinholeView> views_;                                // of each of the model's cameras
  std::vector<std::vector<int>> views_of_;                        // each of the rig's cameras
  std::map<std::pair<int, TimeNs>, std::vector<int>> unwritten_;  // the model's images, by camera and time
};

}  // namespace anyrig
