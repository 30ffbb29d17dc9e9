// Usage: streaming RIG MAP FOLDER... Prints the seconds that Slam takes over images that are already in
// memory, for python_overhead.py.

#include <iostream>

#include "io/recording.hpp"
#include "pipeline/slam.hpp"

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  anyrig::Recording recording({.inputs = {argv + 3, argv + argc}, .calibration = {argv[1]}});
  std::vector<anyrig::Image> images;
  while (std::optional<anyrig::Image> image = recording.next()) {
    image->pixels = [pixels = image->pixels()] { return pixels; };
    images.push_back(std::move(*image));
  }
  double wall_s = 0;
  {
    const anyrig::StageTimer timer(wall_s);
    anyrig::Slam slam(recording.rig().value(), argv[2]);
    for (const anyrig::Image& image : images) slam.add(image);
    slam.finish();
  }
  std::cout << wall_s << '\n';
}
