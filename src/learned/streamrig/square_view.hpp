#pragma once

#include <opencv2/core/mat.hpp>

#include "odometry/capture.hpp"

namespace anyrig {

// The pinhole picture of 224 x 224 pixels, at most 90 degrees wide, that StreamRig sees of any camera. The
// recipes are those that the published weights were trained on: a square is cut out of an undistorted image,
// and any other lens is sampled without a low-pass filter.
class SquareView {
 public:
  static constexpr int kSide = 224;

  // Throws Error if the lens's axis is not well inside its image.
  explicit SquareView(const Lens& lens);

  // It shares the real camera's frame.
  const Intrinsics& pinhole() const { return pinhole_; }
  cv::Size real_size() const { return real_size_; }

  cv::Mat render(const cv::Mat& real_image) const;

 private:
  void cut_from(const Intrinsics& real);
  void sample_from(const Lens& real);

  Intrinsics pinhole_{.width = kSide, .height = kSide};
  cv::Size real_size_;
  cv::Rect square_;
  cv::Mat2f real_pixels_;  // empty if the square is cut out
};

// The views of all cameras of a rig.
struct SquareRig {
  explicit SquareRig(const Rig& real);

  // Empty if an image is missing or unreadable.
  std::vector<cv::Mat> render(const Capture& capture) const;

  std::vector<SquareView> views;
  Rig pinholes;
};

}  // namespace anyrig
