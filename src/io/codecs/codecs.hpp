#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include <opencv2/core/mat.hpp>

#include "geometry/error.hpp"
#include "io/stream_info.hpp"

// Decoders for the formats that recordings come in. Unlike OpenCV's they are silent about damaged files, for
// which they return an empty matrix. Images have one channel or three (BGR).
namespace anyrig {

constexpr int kMinImageSide = 32;
constexpr int kMaxImageSide = 8192;

// Decoders call this before they allocate. `file` starts the message, if it is known.
inline void check_image_size(std::int64_t width, std::int64_t height, const std::string& file = "") {
  if (std::min(width, height) >= kMinImageSide && std::max(width, height) <= kMaxImageSide) return;
  throw Error((file.empty() ? "" : file + ": ") + "images of " + size_text(width, height) +
              " are not supported; resize them to between " + std::to_string(kMinImageSide) + " and " +
              std::to_string(kMaxImageSide) + " pixels a side");
}

struct StatedSize {
  std::int64_t width = 0;
  std::int64_t height = 0;
};

// From the header of a BMP, TIFF, WebP or Netpbm file. Empty for anything else.
std::optional<StatedSize> stated_size(std::string_view bytes);

cv::Mat decode_png(std::string_view bytes);
cv::Mat decode_jpeg(std::string_view bytes);
cv::Mat decode_with_opencv(std::string_view bytes);

// Reads 8-bit binary PGM straight into place; also empty for any other kind of PGM.
cv::Mat read_plain_pgm(const std::filesystem::path& path);

}  // namespace anyrig
