#pragma once

#include <optional>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "geometry/lens.hpp"

namespace anyrig {

// An ideal camera cut out of a real one: square pixels, a centred principal point, and no blank borders.
class PinholeView {
 public:
  // One view along the axis, or several side by side for a lens too wide for that. They keep the lens's
  // resolution at its centre. Throws Error if the lens's axis is not well inside its image.
  static std::vector<PinholeView> covering(const Lens& lens);

  const Lens& pinhole() const { return pinhole_; }
  const SO3& cam_from_view() const { return cam_from_view_; }

  // Where a pixel of the real camera shows, if it does.
  std::optional<Vec2> pixel_of(const Vec2& real_pixel) const;

  cv::Mat render(const cv::Mat& real_image) const;

 private:
  PinholeView(Lens real, const SO3& cam_from_view, const Vec2& half_angles_rad);

  std::optional<Vec2> real_pixel_of(int x, int y) const;
  bool has_blank_border() const;

  Lens real_;
  SO3 cam_from_view_;
  Lens pinhole_;
  cv::Mat2f real_pixels_;
};

}  // namespace anyrig
