// rgbd_dataset_freiburgN_NAME/rgb/, rgb.txt, depth/ and depth.txt.

#include "io/layouts/footage.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

Footage read_list(const fs::path& folder, const std::string& sensor, Warnings& warnings) {
  const fs::path index = folder / (sensor + ".txt");
  return fs::exists(index) ? footage_from_list(folder / sensor, index, folder, parse_seconds_as_ns, warnings)
                           : footage_in_folder(folder / sensor, warnings);
}

// The sequences hold no calibration, but their folder's name and their lists' header name the sensor.
std::vector<fs::path> built_in_calibration(const fs::path& folder) {
  const std::string clues =
      lower_case(fs::canonical(folder).filename().string() + read_text(folder / "rgb.txt"));
  for (const char* sensor : {"freiburg1", "freiburg2", "freiburg3"}) {
    if (clues.find(sensor) != std::string::npos) return {sensor};
  }
  return {};
}

}  // namespace

std::optional<Layout> tum_rgbd_layout(const fs::path& folder, Warnings& warnings) {
  if (!fs::exists(folder / "rgb.txt")) return std::nullopt;
  Layout layout{.name = "TUM RGB-D",
                .cameras = {read_list(folder, "rgb", warnings)},
                .calibration = built_in_calibration(folder),
                .depth_units_per_m = 5000};
  if (fs::is_directory(folder / "depth")) layout.depth = read_list(folder, "depth", warnings);
  return layout;
}

}  // namespace anyrig
