#include "io/pinhole_view.hpp"

#include <cmath>
#include <numbers>

#include <opencv2/imgproc.hpp>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

// Beyond this, a pinhole stretches the edges more than threefold.
constexpr double kMaxHalfAngleRad = 0.96;

std::optional<Vec2> pixel_in_image(const Lens& lens, const Vec3& direction) {
  const std::optional<Vec2> pixel = lens.project(direction);
  return pixel && lens.contains(*pixel, -0.5) ? pixel : std::nullopt;
}

// How far the lens sees to both sides of its axis.
double half_angle_rad(const Lens& lens, const Vec3& side) {
  const auto sees = [&](double angle_rad) {
    return pixel_in_image(lens, std::sin(angle_rad) * side + std::cos(angle_rad) * Vec3::UnitZ()).has_value();
  };
  const double step_rad = 0.25 / lens.focal_px();
  double angle_rad = 0;
  while (angle_rad + step_rad < std::numbers::pi && sees(angle_rad + step_rad) && sees(-angle_rad - step_rad))
    angle_rad += step_rad;
  return angle_rad;
}

Lens centred_pinhole(double focal_px, const Vec2& size_px) {
  constexpr int kMinSide = 16;
  const int width = static_cast<int>(std::lround(size_px.x()));
  const int height = static_cast<int>(std::lround(size_px.y()));
  if (std::min(width, height) < kMinSide) {
    throw Error(
        "its principal point is at the edge of its image, so no centred pinhole view fits; leave it out with "
        "--camera");
  }
  return Lens(
      {LensModel::kPinhole, width, height, focal_px, focal_px, (width - 1) / 2.0, (height - 1) / 2.0});
}

}  // namespace

std::vector<PinholeView> PinholeView::covering(const Lens& lens) {
  const double across_rad = half_angle_rad(lens, Vec3::UnitX());
  const int count = std::max(1, static_cast<int>(std::ceil(across_rad / kMaxHalfAngleRad)));
  const Vec2 half_angles_rad(across_rad / count,
                             std::min(half_angle_rad(lens, Vec3::UnitY()), kMaxHalfAngleRad));
  std::vector<PinholeView> views;
  views.reserve(count);
  for (int i = 0; i < count; ++i)
    views.push_back({lens, SO3::rotY((2 * i + 1 - count) * half_angles_rad.x()), half_angles_rad});
  return views;
}

PinholeView::PinholeView(Lens real, const SO3& cam_from_view, const Vec2& half_angles_rad)
    : real_(std::move(real)), cam_from_view_(cam_from_view), pinhole_(real_) {
  const double focal_px = real_.focal_px();
  Vec2 size_px = 2 * focal_px * half_angles_rad.array().tan();
  do {
    pinhole_ = centred_pinhole(focal_px, size_px);
    size_px *= 0.99;
  } while (has_blank_border());

  real_pixels_.create(pinhole_.height(), pinhole_.width());
  for (int y = 0; y < real_pixels_.rows; ++y) {
    for (int x = 0; x < real_pixels_.cols; ++x) {
      const Vec2f pixel = real_pixel_of(x, y).value_or(Vec2::Zero()).cast<float>();
      real_pixels_(y, x) = {pixel.x(), pixel.y()};
    }
  }
}

std::optional<Vec2> PinholeView::pixel_of(const Vec2& real_pixel) const {
  const std::optional<Vec3> bearing = real_.unproject(real_pixel);
  return bearing ? pixel_in_image(pinhole_, cam_from_view_.inverse() * *bearing) : std::nullopt;
}

cv::Mat PinholeView::render(const cv::Mat& real_image) const {
  cv::Mat image;
  cv::remap(real_image, image, real_pixels_, cv::noArray(), cv::INTER_CUBIC, cv::BORDER_REPLICATE);
  return image;
}

std::optional<Vec2> PinholeView::real_pixel_of(int x, int y) const {
  return pixel_in_image(real_, cam_from_view_ * *pinhole_.unproject(Vec2(x, y)));
}

bool PinholeView::has_blank_border() const {
  for (int x = 0; x < pinhole_.width(); ++x) {
    if (!real_pixel_of(x, 0) || !real_pixel_of(x, pinhole_.height() - 1)) return true;
  }
  for (int y = 0; y < pinhole_.height(); ++y) {
    if (!real_pixel_of(0, y) || !real_pixel_of(pinhole_.width() - 1, y)) return true;
  }
  return false;
}

}  // namespace anyrig
