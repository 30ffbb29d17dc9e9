#include "sim/sensor.hpp"

#include <cmath>

#include <opencv2/imgproc.hpp>

namespace anyrig::sim {

double exposure_gain(double stops, double time_s, const Random& random) {
  constexpr double kJumpEveryS = 3;
  const double wander = std::sin(0.9 * time_s + random.fork(-1).uniform(0, 7));
  const double jump = random.fork(static_cast<std::int64_t>(time_s / kJumpEveryS)).uniform(-1, 1);
  return std::exp2(stops * (wander + jump) / 2);
}

cv::Mat expose(const cv::Mat& radiance, double gain, double noise_grey, Random random) {
  const cv::Matx13f blur(0.125F, 0.75F, 0.125F);
  cv::Mat light;
  cv::sepFilter2D(radiance, light, CV_32F, blur * gain, blur);
  if (noise_grey > 0) {
    auto* pixels = light.ptr<float>();
    for (std::size_t i = 0, count = light.total(); i < count; ++i) {
      pixels[i] += static_cast<float>(noise_grey) * random.normal();
    }
  }
  cv::Mat picture;
  light.convertTo(picture, CV_8U);
  return picture;
}

}  // namespace anyrig::sim
