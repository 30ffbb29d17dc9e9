#include "io/ros_grid.hpp"

#include <string>

#include "io/file.hpp"
#include "io/text.hpp"

namespace anyrig {

void write_ros_grid(const std::filesystem::path& folder, const cv::Mat& cells, const Vec2& origin_m,
                    double cell_m) {
  std::string image = "P5\n" + std::to_string(cells.cols) + " " + std::to_string(cells.rows) + "\n255\n";
  image.reserve(image.size() + cells.total());
  for (int row = cells.rows - 1; row >= 0; --row) image.append(cells.ptr<char>(row), cells.cols);
  write_file(folder / "grid.pgm", image);
  // Grey 205 is an occupancy of 50 / 255, so a `free_thresh` any higher would make the unknown free.
  write_file(folder / "grid.yaml", "image: grid.pgm\nmode: trinary\nresolution: " + format_fixed(cell_m, 6) +
                                       "\norigin: [" + format_fixed(origin_m.x(), 6) + ", " +
                                       format_fixed(origin_m.y(), 6) +
                                       ", 0.0]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n");
}

}  // namespace anyrig
