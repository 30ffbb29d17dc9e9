#include "learned/streamrig/square_view.hpp"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

constexpr int kLast = SquareView::kSide - 1;
constexpr double kCentre = kLast / 2.0;

std::optional<Vec2> real_pixel_of(const Lens& real, double focal_px, int x, int y) {
  return real.project(Vec3((x - kCentre) / focal_px, (y - kCentre) / focal_px, 1).normalized());
}

bool has_blank_border(const Lens& real, double focal_px) {
  const auto is_blank = [&](int x, int y) {
    const std::optional<Vec2> pixel = real_pixel_of(real, focal_px, x, y);
    return !pixel || !real.contains(*pixel);
  };
  for (int i = 0; i <= kLast; ++i) {
    if (is_blank(i, 0) || is_blank(i, kLast) || is_blank(0, i) || is_blank(kLast, i)) return true;
  }
  return false;
}

}  // namespace

SquareView::SquareView(const Lens& lens) : real_size_(lens.width(), lens.height()) {
  const Intrinsics& real = lens.intrinsics();
  if (real.model == LensModel::kPinhole &&
      std::ranges::all_of(real.coefficients, [](double k) { return k == 0; })) {
    cut_from(real);
  } else {
    sample_from(lens);
  }
}

void SquareView::cut_from(const Intrinsics& real) {
  const double right_angle_px = std::min<double>(2 * std::min(real.fx, real.fy), real.width);
  const int side = std::clamp(cvRound(right_angle_px), 1, real.height);
  const auto start = [&](double centre, int size) {
    return cvRound(std::clamp<double>(centre - side / 2.0, 0, size - side));
  };
  square_ = {start(real.cx, real.width), start(real.cy, real.height), side, side};
  const double zoom = static_cast<double>(kSide) / side;
  pinhole_.fx = zoom * real.fx;
  pinhole_.fy = zoom * real.fy;
  // Without the half pixel that resizing adds, as in the authors' training.
  pinhole_.cx = zoom * (real.cx - square_.x);
  pinhole_.cy = zoom * (real.cy - square_.y);
}

void SquareView::sample_from(const Lens& real) {
  constexpr double kMaxZoom = 8;  // beyond the real pixels
  double focal_px = kSide / 2.0;
  while (has_blank_border(real, focal_px)) {
    focal_px *= 1.01;
    if (focal_px > kMaxZoom * std::max(real.focal_px(), kCentre)) {
      throw Error(
          "a camera's principal point is at the edge of its image, so StreamRig has no view along its axis; "
          "check the calibration");
    }
  }
  pinhole_.fx = pinhole_.fy = focal_px;
  pinhole_.cx = pinhole_.cy = kCentre;
  real_pixels_.create(kSide, kSide);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      const Vec2f pixel = real_pixel_of(real, focal_px, x, y).value_or(Vec2(-1, -1)).cast<float>();
      real_pixels_(y, x) = {pixel.x(), pixel.y()};
    }
  }
}

cv::Mat SquareView::render(const cv::Mat& real_image) const {
  cv::Mat view;
  if (real_pixels_.empty()) {
    cv::resize(real_image(square_), view, {kSide, kSide}, 0, 0, cv::INTER_AREA);
  } else {
    cv::remap(real_image, view, real_pixels_, cv::noArray(), cv::INTER_LINEAR);
  }
  return view;
}

SquareRig::SquareRig(const Rig& real) {
  for (const Camera& camera : real)
    pinholes.push_back({Lens(views.emplace_back(camera.lens).pinhole()), camera.rig_from_cam});
}

std::vector<cv::Mat> SquareRig::render(const Capture& capture) const {
  if (capture.size() != views.size()) return {};
  std::vector<cv::Mat> pictures;
  for (const Image& image : capture) {
    const cv::Mat pixels = image.pixels();
    if (pixels.empty()) return {};
    const SquareView& view = views[image.camera];
    if (pixels.size() != view.real_size()) {
      throw Error("an image of camera " + std::to_string(image.camera) +
                  " has another size than its calibration; give the calibration of these images");
    }
    pictures.push_back(view.render(pixels));
  }
  return pictures;
}

}  // namespace anyrig
