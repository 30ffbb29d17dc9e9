#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

#include "dense/grid.hpp"
#include "geometry/lens.hpp"

namespace anyrig {

// A grey image on a grid, ready to be matched. Its width is a whole number of vectors.
struct Picture {
  static constexpr int kWidthStep = 16;

  Picture() = default;
  Picture(const Grid& cells, cv::Mat1f values);

  Grid grid;
  cv::Mat1f grey;   // NaN where the lens shows nothing
  cv::Mat1i quads;  // a byte each for a cell and those right, below and below right; 0 if one is missing
};

// The means of two by two values.
cv::Mat1f halved(const cv::Mat1f& values);

// Carries one camera's images over to a grid of about the same number of cells for any camera.
class Resampler {
 public:
  explicit Resampler(const Lens& lens);

  // Of 8-bit grey or BGR pixels. It shows nothing where a mask is 0.
  Picture picture(const cv::Mat& pixels, const cv::Mat1b& mask = {}) const;
  // The same in colour, on the halved grid.
  cv::Mat3b colours(const cv::Mat& pixels) const;

 private:
  Grid grid_;
  int level_;                   // of the image pyramid, where a pixel is about as large as a cell
  cv::Mat_<cv::Vec2f> pixels_;  // of each cell; negative if it has none
};

}  // namespace anyrig
