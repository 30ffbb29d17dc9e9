#pragma once

#include <opencv2/core/mat.hpp>

#include "sim/random.hpp"

namespace anyrig::sim {

// A gain within +-stops that wanders, and jumps every few seconds.
double exposure_gain(double stops, double time_s, const Random& random);

// An 8-bit picture of the light, with the slight blur of real optics.
cv::Mat expose(const cv::Mat& radiance, double gain, double noise_grey, Random random);

}  // namespace anyrig::sim
