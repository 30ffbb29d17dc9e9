#include <memory>

#include <turbojpeg.h>

#include "io/codecs/codecs.hpp"

namespace anyrig {

// EXIF orientation is ignored: a calibration describes the sensor, however the camera was held.
cv::Mat decode_jpeg(std::string_view bytes) {
  const std::unique_ptr<void, void (*)(tjhandle)> decoder(tj3Init(TJINIT_DECOMPRESS), tj3Destroy);
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  const auto failed = [&](int status) {
    return status != 0 && tj3GetErrorCode(decoder.get()) == TJERR_FATAL;
  };
  if (failed(tj3DecompressHeader(decoder.get(), data, bytes.size()))) return {};
  const int width = tj3Get(decoder.get(), TJPARAM_JPEGWIDTH);
  const int height = tj3Get(decoder.get(), TJPARAM_JPEGHEIGHT);
  if (width <= 0) return {};
  check_image_size(width, height);

  const bool is_grey = tj3Get(decoder.get(), TJPARAM_COLORSPACE) == TJCS_GRAY;
  cv::Mat image(height, width, is_grey ? CV_8UC1 : CV_8UC3);
  const int status =
      tj3Decompress8(decoder.get(), data, bytes.size(), image.data, 0, is_grey ? TJPF_GRAY : TJPF_BGR);
  // Webcams pad their frames, which is the one warning that leaves the pixels whole.
  const bool only_padded =
      !failed(status) &&
      std::string_view(tj3GetErrorStr(decoder.get())).find("extraneous bytes") != std::string_view::npos;
  return status == 0 || only_padded ? image : cv::Mat();
}

}  // namespace anyrig
