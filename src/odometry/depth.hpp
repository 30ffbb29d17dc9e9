#pragma once

#include <opencv2/core/mat.hpp>

#include "map/frame.hpp"
#include "vision/image.hpp"

namespace anyrig {

// A depth image, read from the colour image that it belongs to although the camera moved in between.
class DepthLookup {
 public:
  DepthLookup(cv::Mat depth_m, const Lens& lens, const SE3& depth_from_colour);

  // One over the distance in metres along the pixel's ray, or 0 in a hole or at an edge.
  float inverse_range_per_m(const Vec2f& pixel) const;

 private:
  float smooth_depth_m(const Vec2& pixel) const;

  cv::Mat depth_m_;
  const Lens& lens_;
  SE3 depth_from_colour_;
};

// Fetches the depth that came with a view's image, if any did.
DepthLookup depth_of(const Image& image, const Lens& lens, const View& view, const Frame& frame);

}  // namespace anyrig
