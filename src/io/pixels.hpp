#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include <opencv2/core/mat.hpp>

// What image files and bags both do to make frames.
namespace anyrig {

// 16-bit images often hold 10 or 12 bits. One gain for the whole recording keeps brightness comparable. It
// comes from a few of the `count` images, which `read` gives by number.
double gain_to_8_bits(std::int64_t count, const std::function<cv::Mat(std::int64_t)>& read);

// Floats, with 0 for whatever is no distance. Empty unless the image has one channel.
cv::Mat to_metres(const cv::Mat& stored, double units_per_m);

// Of the times that rise; 0 if none does.
std::int64_t median_period_ns(const std::vector<std::int64_t>& times_ns);

}  // namespace anyrig
