#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>

#include "io/codecs/codecs.hpp"

namespace anyrig {

cv::Mat decode_with_opencv(std::string_view bytes) {
  [[maybe_unused]] static const auto silenced =
      cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  cv::Mat image;
  try {
    const cv::_InputArray buffer(reinterpret_cast<const uchar*>(bytes.data()),
                                 static_cast<int>(bytes.size()));
    image = cv::imdecode(buffer, cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR | cv::IMREAD_IGNORE_ORIENTATION);
  } catch (const cv::Exception&) {
    return {};
  }
  return image;
}

}  // namespace anyrig
