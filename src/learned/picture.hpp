#pragma once

#include "map/frame.hpp"

namespace anyrig {

// A ViewAnnotator that sets View::picture.
void attach_picture(View& view, const Lens& lens, const cv::Mat& pixels);

// Grey or BGR; empty if the view has no picture, or a damaged one.
cv::Mat picture_of(const View& view);

// Networks know only plain cameras. This is the widest one that fits into a real camera's view: with square
// pixels, a centred principal point and no blank borders.
class InputView {
 public:
  InputView(const Lens& lens, cv::Size size);

  const Intrinsics& pinhole() const { return pinhole_; }

  // Takes the camera's whole image in any size, grey or BGR.
  cv::Mat3b render(const cv::Mat& pixels) const;

 private:
  Intrinsics pinhole_;
  cv::Size shrunk_;   // the image's size at about the pinhole's resolution
  cv::Mat2f pixels_;  // in that image, for each of the pinhole's
};

}  // namespace anyrig
