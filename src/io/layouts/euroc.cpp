// [mav0/]cam0, cam1, ..., each with data/, data.csv and sensor.yaml. Also the bare form of it: images
// directly in cam0, cam1, ..., with a rig.yaml beside them.

#include "io/layouts/footage.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

Footage read_camera(const fs::path& sensor, Warnings& warnings) {
  const fs::path images = fs::is_directory(sensor / "data") ? sensor / "data" : sensor;
  const fs::path index = sensor / "data.csv";
  return fs::exists(index) ? footage_from_list(images, index, images, parse_integer, warnings)
                           : footage_in_folder(images, warnings);
}

}  // namespace

std::optional<Layout> euroc_layout(const fs::path& folder, Warnings& warnings) {
  const fs::path root = fs::is_directory(folder / "mav0") ? folder / "mav0" : folder;
  Layout layout{.name = fs::is_directory(root / "cam0" / "data") ? "EuRoC" : "camera folders"};
  for (int camera = 0;; ++camera) {
    const fs::path sensor = root / ("cam" + std::to_string(camera));
    if (!fs::is_directory(sensor)) break;
    layout.cameras.push_back(read_camera(sensor, warnings));
    layout.cameras.back().camera = camera;
    if (fs::exists(root / "cam0" / "sensor.yaml")) layout.calibration.push_back(sensor / "sensor.yaml");
  }
  if (layout.cameras.empty()) return std::nullopt;
  if (layout.calibration.empty() && fs::exists(root / "rig.yaml")) layout.calibration = {root / "rig.yaml"};
  return layout;
}

}  // namespace anyrig
