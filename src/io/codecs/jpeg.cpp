#include <memory>

#include <turbojpeg.h>

#include "io/codecs/codecs.hpp"

namespace anyrig {

// EXIF orientation is ignored: a calibration describes the sensor, however the camera was held.
cv::Mat decode_jpeg(std::string_view bytes) {
  const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  const auto failed = [&](int status) { return status != 0 && tjGetErrorCode(decoder.get()) == TJERR_FATAL; };
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colour_space = 0;
  // It also fails, once it has found the size, for unusual subsampling that can be decoded all the same.
  tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &subsampling, &colour_space);
  if (width <= 0) return {};
  check_image_size(width, height);

  const bool is_grey = colour_space == TJCS_GRAY;
  cv::Mat image(height, width, is_grey ? CV_8UC1 : CV_8UC3);
  const int status = tjDecompress2(decoder.get(), data, bytes.size(), image.data, width, 0, height,
                                   is_grey ? TJPF_GRAY : TJPF_BGR, 0);
  // Webcams pad their frames, which is the one warning that leaves the pixels whole.
  const bool only_padded =
      !failed(status) &&
      std::string_view(tjGetErrorStr2(decoder.get())).find("extraneous bytes") != std::string_view::npos;
  return status == 0 || only_padded ? image : cv::Mat();
}

}  // namespace anyrig
