#include "io/image_file.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include <opencv2/imgcodecs.hpp>

#include "io/codecs/codecs.hpp"
#include "io/file.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

bool file_ends_with(const fs::path& path, std::string_view ending) {
  std::string tail(ending.size(), '\0');
  std::ifstream(path, std::ios::binary)
      .seekg(-std::ssize(tail), std::ios::end)
      .read(tail.data(), std::ssize(tail));
  return tail == ending;
}

cv::Mat decode(const fs::path& path) {
  if (extension_of(path) == ".pgm") {
    if (cv::Mat image = read_plain_pgm(path); !image.empty()) return image;
  }
  std::string bytes;
  try {
    bytes = read_file(path);
  } catch (const Error&) {
    return {};
  }
  return decode_image_bytes(bytes);
}

}  // namespace

cv::Mat decode_image_bytes(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return decode_png(bytes);
  if (bytes.starts_with("\xFF\xD8")) return decode_jpeg(bytes);
  const std::optional<StatedSize> size = stated_size(bytes);
  if (!size) return {};
  check_image_size(size->width, size->height);
  return decode_with_opencv(bytes);
}

bool is_image_file(const fs::path& path) {
  constexpr std::array kExtensions{".png", ".jpg", ".jpeg", ".pgm",  ".ppm", ".pnm",
                                   ".pfm", ".bmp", ".tif",  ".tiff", ".webp"};
  return !path.filename().string().starts_with('.') &&
         std::ranges::count(kExtensions, extension_of(path)) > 0;
}

cv::Mat read_image(const fs::path& path) {
  try {
    return decode(path);
  } catch (const Error& problem) {
    throw Error(path.string() + ": " + problem.what());
  }
}

void write_picture(const fs::path& path, const cv::Mat& picture) {
  std::vector<unsigned char> bytes;
  if (!cv::imencode(path.extension().string(), picture, bytes)) throw Error("cannot encode " + path.string());
  write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

bool looks_whole(const fs::path& path, std::size_t pixel_bytes) {
  const std::string extension = extension_of(path);
  if (extension == ".png") return file_ends_with(path, "IEND\xAE\x42\x60\x82");
  if (extension == ".jpg" || extension == ".jpeg") return file_ends_with(path, "\xFF\xD9");
  const bool is_compressed = extension.starts_with(".tif") || extension == ".webp";
  std::error_code error;
  return fs::file_size(path, error) > (is_compressed ? 0 : pixel_bytes) && !error;
}

}  // namespace anyrig
