#pragma once

#include <filesystem>
#include <string_view>

#include <opencv2/core/mat.hpp>

namespace anyrig {

// Judged by the name alone. Hidden files are not images.
bool is_image_file(const std::filesystem::path& path);

// Grey or BGR, at the file's own bit depth; empty if it is missing or damaged. Throws Error if its size is
// not supported.
cv::Mat read_image(const std::filesystem::path& path);

// The same for a file's content.
cv::Mat decode_image_bytes(std::string_view bytes);

// In the format that the name says. Throws Error.
void write_picture(const std::filesystem::path& path, const cv::Mat& picture);

// False for most truncated files, in a few microseconds. `pixel_bytes` is the decoded image's size.
bool looks_whole(const std::filesystem::path& path, std::size_t pixel_bytes);

}  // namespace anyrig
