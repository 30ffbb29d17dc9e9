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

struct Map;
struct RunStart;

// The keyframes of the newest run, or of a merge's robots, as a COLMAP model with undistorted images.
class ColmapExport {
 public:
  // Takes all cameras if none are listed. Throws Error if a recording is gone, or nothing can be exported.
  ColmapExport(const SparseModel& sparse, const Map& map, std::span<const int> cameras);

  // Reads the recordings, so it works once. Returns a line that says what was written.
  std::string write(const std::filesystem::path& folder);

 private:
  // The images of one run.
  struct Footage {
    std::string tag;  // in its images' names
    std::unique_ptr<Recording> recording;
    std::vector<std::vector<int>> views_of;                        // each of the rig's cameras
    std::map<std::pair<int, TimeNs>, std::vector<int>> unwritten;  // the model's images, by camera and time
  };

  Footage open(RunStart run, std::span<const int> cameras);
  void add_images(const SparseModel::Shot& shot, Footage& footage);
  void drop_lone_features();
  void write_images(Footage& footage, const std::filesystem::path& folder);

  std::map<int, Footage> footage_;  // by run
  ColmapModel model_;
  std::vector<PinholeView> views_;  // of each of the model's cameras
};

}  // namespace anyrig
