#include <fstream>

#include "io/codecs/codecs.hpp"

namespace anyrig {

cv::Mat read_plain_pgm(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string magic;
  int width = 0;
  int height = 0;
  int white = 0;
  if (!(file.width(3), file >> magic >> width >> height >> white) || magic != "P5" || white != 255) return {};
  check_image_size(width, height);
  cv::Mat image(height, width, CV_8UC1);
  file.ignore().read(image.ptr<char>(), static_cast<std::streamsize>(image.total()));
  return file ? image : cv::Mat();
}

}  // namespace anyrig
