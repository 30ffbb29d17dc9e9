#pragma once

#include <string>

#include <opencv2/core/mat.hpp>

#include "dense/grid.hpp"

namespace anyrig {

// Nothing is known at first.
struct DepthMap {
  DepthMap() = default;
  explicit DepthMap(const Grid& cells);

  // Interpolated between the known cells around a place that the grid contains; 0 if most are unknown.
  float inverse_range_at(const Vec2f& cell) const;

  // `confidence` is the range over its standard deviation. A cell with too little stays unknown.
  void set(int x, int y, float inverse, float confidence);

  Grid grid;
  cv::Mat1f inverse_range;  // along the ray; 0 where unknown
  cv::Mat1b confidences;    // 0 where unknown
  cv::Mat3b bgr;
};

// The cells of a DepthImage, as docs/map-format.md describes them. Ranges are multiplied by `scale`.
std::string pack(const DepthMap& depth, double scale);

// Throws Error if the cells are damaged.
DepthMap unpack(const DepthImage& image);

}  // namespace anyrig
