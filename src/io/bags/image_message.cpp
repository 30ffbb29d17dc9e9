#include "io/bags/image_message.hpp"

#include <opencv2/imgproc.hpp>

#include "io/bags/message_reader.hpp"
#include "io/codecs/codecs.hpp"
#include "io/image_file.hpp"
#include "io/text.hpp"

namespace anyrig::bags {
namespace {

constexpr int kAsItIs = -1;

struct Encoding {
  std::string_view name;
  int type;
  int conversion = kAsItIs;
  bool is_planar = false;  // half as many rows again hold the colour
};

// OpenCV names a Bayer pattern by its second row, and ROS by its first.
constexpr std::array<Encoding, 31> kEncodings{{
    {"mono8", CV_8UC1},
    {"8uc1", CV_8UC1},
    {"mono16", CV_16UC1},
    {"16uc1", CV_16UC1},
    {"32fc1", CV_32FC1},
    {"bgr8", CV_8UC3},
    {"8uc3", CV_8UC3},
    {"bgr16", CV_16UC3},
    {"16uc3", CV_16UC3},
    {"rgb8", CV_8UC3, cv::COLOR_RGB2BGR},
    {"rgb16", CV_16UC3, cv::COLOR_RGB2BGR},
    {"bgra8", CV_8UC4, cv::COLOR_BGRA2BGR},
    {"8uc4", CV_8UC4, cv::COLOR_BGRA2BGR},
    {"bgra16", CV_16UC4, cv::COLOR_BGRA2BGR},
    {"rgba8", CV_8UC4, cv::COLOR_RGBA2BGR},
    {"rgba16", CV_16UC4, cv::COLOR_RGBA2BGR},
    {"bayer_rggb8", CV_8UC1, cv::COLOR_BayerBG2BGR},
    {"bayer_bggr8", CV_8UC1, cv::COLOR_BayerRG2BGR},
    {"bayer_gbrg8", CV_8UC1, cv::COLOR_BayerGR2BGR},
    {"bayer_grbg8", CV_8UC1, cv::COLOR_BayerGB2BGR},
    {"bayer_rggb16", CV_16UC1, cv::COLOR_BayerBG2BGR},
    {"bayer_bggr16", CV_16UC1, cv::COLOR_BayerRG2BGR},
    {"bayer_gbrg16", CV_16UC1, cv::COLOR_BayerGR2BGR},
    {"bayer_grbg16", CV_16UC1, cv::COLOR_BayerGB2BGR},
    {"yuv422", CV_8UC2, cv::COLOR_YUV2BGR_UYVY},
    {"uyvy", CV_8UC2, cv::COLOR_YUV2BGR_UYVY},
    {"yuv422_yuy2", CV_8UC2, cv::COLOR_YUV2BGR_YUY2},
    {"yuyv", CV_8UC2, cv::COLOR_YUV2BGR_YUY2},
    {"yuy2", CV_8UC2, cv::COLOR_YUV2BGR_YUY2},
    {"nv12", CV_8UC1, cv::COLOR_YUV2BGR_NV12, true},
    {"nv21", CV_8UC1, cv::COLOR_YUV2BGR_NV21, true},
}};

const Encoding* find_encoding(const std::string& name) {
  const auto* const encoding = std::ranges::find(kEncodings, lower_case(name), &Encoding::name);
  return encoding != kEncodings.end() ? encoding : nullptr;
}

cv::Mat converted(const cv::Mat& stored, const Encoding& encoding) {
  if (encoding.conversion == kAsItIs) return stored;
  cv::Mat bgr;
  cv::cvtColor(stored, bgr, encoding.conversion);
  return bgr;
}

cv::Mat read_raw(MessageReader& in) {
  const std::uint32_t height = in.count();
  const std::uint32_t width = in.count();
  const std::string name = in.text();
  const bool is_big_endian = in.number<std::uint8_t>() != 0;
  const std::size_t step = in.count();
  const std::string_view data = in.bytes();

  const Encoding* const encoding = find_encoding(name);
  if (encoding == nullptr)
    throw Error("the encoding `" + name.substr(0, 40) +
                "` is not supported; record mono, RGB, BGR, Bayer or YUV images");
  check_image_size(width, height);
  const std::size_t rows = encoding->is_planar ? height / 2 * 3 : height;
  const std::size_t row_bytes = width * CV_ELEM_SIZE(encoding->type);
  const bool splits_a_pair =
      encoding->is_planar ? (width | height) % 2 != 0 : encoding->type == CV_8UC2 && width % 2 != 0;
  if (step < row_bytes || data.size() < (rows - 1) * step + row_bytes || splits_a_pair) {
    throw Error("its " + std::to_string(data.size()) + " bytes in rows of " + std::to_string(step) +
                " do not make a " + size_text(width, height) + " image of " + name +
                "; check the camera's driver");
  }

  cv::Mat stored(static_cast<int>(rows), static_cast<int>(width), encoding->type);
  for (int y = 0; y < stored.rows; ++y) data.copy(stored.ptr<char>(y), row_bytes, y * step);
  if (const std::size_t bytes = stored.elemSize1(); is_big_endian && bytes > 1) {
    for (uchar* value = stored.data; value != stored.dataend; value += bytes)
      std::reverse(value, value + bytes);
  }
  return converted(stored, *encoding);
}

// A 12-byte header, and a PNG: of the 16-bit depth itself, or of a / depth + b for floats.
cv::Mat read_compressed_depth(ByteReader in, bool was_float) {
  in.take(4);
  const auto a = in.read<float>();
  const auto b = in.read<float>();
  cv::Mat stored = decode_image_bytes(in.rest());
  if (!was_float || stored.type() != CV_16UC1) return stored;
  cv::Mat1f depth(stored.size());
  std::transform(stored.begin<std::uint16_t>(), stored.end<std::uint16_t>(), depth.begin(),
                 [&](float value) { return value > 0 ? a / (value - b) : 0; });
  return depth;
}

// The format is such as `jpeg`, `bayer_rggb8; png compressed` or `32FC1; compressedDepth png`.
cv::Mat read_compressed(MessageReader& in) {
  const std::string format = lower_case(in.text());
  const std::string_view data = in.bytes();
  const bool is_depth = format.find("compresseddepth") != std::string::npos;
  cv::Mat stored = is_depth ? read_compressed_depth({data, "its depth"}, format.starts_with("32fc1"))
                            : decode_image_bytes(data);
  if (stored.empty()) {
    throw Error("its image of format `" + format.substr(0, 40) +
                "` cannot be decoded; record JPEG, PNG or raw images");
  }
  const Encoding* const original = find_encoding(format.substr(0, format.find(';')));
  const bool is_mosaic =
      original != nullptr && original->name.starts_with("bayer") && original->type == stored.type();
  return is_mosaic ? converted(stored, *original) : stored;
}

}  // namespace

ImageMessage decode_image(const Message& message, const Topic& topic, const std::string& place) {
  try {
    MessageReader in(message.read(Message::kWhole), topic.is_cdr, "a message");
    return {in.header().frame, topic.type == kImageType ? read_raw(in) : read_compressed(in)};
  } catch (const Error& problem) {
    throw Error(place + ": " + problem.what());
  }
}

}  // namespace anyrig::bags
