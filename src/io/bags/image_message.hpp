#pragma once

#include "io/bags/bag_file.hpp"

namespace anyrig::bags {

constexpr const char* kImageType = "sensor_msgs/Image";
constexpr const char* kCompressedImageType = "sensor_msgs/CompressedImage";

struct ImageMessage {
  std::string frame;
  cv::Mat pixels;  // grey or BGR, of 8 or 16 bits, or one channel of floats
};

// Throws an Error that starts with `place` if the message is damaged, or of an unknown encoding or size.
ImageMessage decode_image(const Message& message, const Topic& topic, const std::string& place);

}  // namespace anyrig::bags
