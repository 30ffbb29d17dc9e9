#include "io/pixels.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <opencv2/core.hpp>

namespace anyrig {

double gain_to_8_bits(std::int64_t count, const std::function<cv::Mat(std::int64_t)>& read) {
  constexpr int kSteps = 8;
  double brightest = 0;
  for (int step = 0; step <= kSteps; ++step) {
    const cv::Mat image = read(step * (count - 1) / kSteps);
    if (!image.empty()) brightest = std::max(brightest, cv::norm(image, cv::NORM_INF));
  }
  return 255.0 / (std::bit_ceil(std::max(static_cast<unsigned>(brightest) + 1, 256U)) - 1);
}

cv::Mat to_metres(const cv::Mat& stored, double units_per_m) {
  if (stored.channels() != 1) return {};
  cv::Mat1f metres;
  stored.convertTo(metres, CV_32F, 1 / units_per_m);
  if (stored.depth() != CV_16U) {
    std::replace_if(metres.begin(), metres.end(), [](float z) { return !std::isfinite(z) || z < 0; }, 0.0F);
  }
  return metres;
}

std::int64_t median_period_ns(const std::vector<std::int64_t>& times_ns) {
  std::vector<std::int64_t> gaps;
  for (std::size_t i = 1; i < times_ns.size(); ++i) {
    if (times_ns[i] > times_ns[i - 1]) gaps.push_back(times_ns[i] - times_ns[i - 1]);
  }
  std::ranges::sort(gaps);
  return gaps.empty() ? 0 : gaps[(gaps.size() - 1) / 2];
}

}  // namespace anyrig
