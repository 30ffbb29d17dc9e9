#pragma once

#include <opencv2/core/mat.hpp>

#include "geometry/lens.hpp"

namespace anyrig::sim {

class Scene;

// Pictures of scenes through one lens. Pixels that the lens does not reach are 0.
class Renderer {
 public:
  explicit Renderer(const Lens& lens);

  // The light on each pixel, in grey levels, as 32-bit floats.
  cv::Mat radiance(const Scene& scene, const SE3& scene_from_cam) const;

  // Metres along the optical axis at each pixel's centre; 0 for the sky and for what is not in front.
  cv::Mat depth_m(const Scene& scene, const SE3& scene_from_cam) const;

 private:
  cv::Mat_<cv::Vec3f> corner_bearings_;  // a row and a column more than the image; NaN where there is none
};

}  // namespace anyrig::sim
