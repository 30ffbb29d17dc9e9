#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "geometry/lens.hpp"

namespace anyrig {

// A reconstruction in anyrig's conventions. Everything refers to everything else by index.
struct ColmapModel {
  struct Feature {
    int point = 0;
    Vec2 pixel;
  };
  struct Image {
    std::string name;
    int camera = 0;
    SE3 cam_from_world;
    std::vector<Feature> features;
  };
  struct Point {
    Vec3 position;
    std::array<std::uint8_t, 3> rgb{};
  };

  std::vector<Lens> cameras;  // pinholes without distortion
  std::vector<Image> images;
  std::vector<Point> points;  // those without features are not written

  // Infinite for a point behind the camera.
  double error_px(const Image& image, const Feature& feature) const;
};

// Writes cameras.bin, images.bin and points3D.bin.
void write_colmap(const std::filesystem::path& folder, const ColmapModel& model);

}  // namespace anyrig
