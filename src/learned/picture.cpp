#include "learned/picture.hpp"

#include <algorithm>
#include <cmath>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "io/codecs/codecs.hpp"

namespace anyrig {
namespace {

cv::Size shrunk_by(double factor, int width, int height) {
  const auto side = [&](int full) { return std::min(full, std::max(kMinImageSide, cvRound(factor * full))); };
  return {side(width), side(height)};
}

// In halves, so that interpolation skips no pixel. Averaging areas would be several times slower.
cv::Mat resized(const cv::Mat& pixels, cv::Size size) {
  cv::Mat result;
  cv::resize(pixels.cols > 2 * size.width ? resized(pixels, size * 2) : pixels, result, size);
  return result;
}

Vec3 direction_of(const Intrinsics& pinhole, double x, double y) {
  return {x - pinhole.cx, y - pinhole.cy, pinhole.fx};
}

bool fits_into(const Intrinsics& pinhole, const Lens& lens) {
  constexpr int kProbes = 8;  // along each edge
  for (int probe = 0; probe <= kProbes; ++probe) {
    const double along = static_cast<double>(probe) / kProbes;
    for (const Vec2& share : {Vec2(along, 0), Vec2(along, 1), Vec2(0, along), Vec2(1, along)}) {
      const auto pixel =
          lens.project(direction_of(pinhole, 2 * pinhole.cx * share.x(), 2 * pinhole.cy * share.y()));
      if (!pixel || !lens.contains(*pixel, -0.5)) return false;
    }
  }
  return true;
}

}  // namespace

void attach_picture(View& view, const Lens& /*lens*/, const cv::Mat& pixels) {
  constexpr double kMaxPixels = 255'000;  // LoGeR's input, which is the largest
  constexpr int kQuality = 85;
  const cv::Mat small = resized(pixels, shrunk_by(std::sqrt(kMaxPixels / static_cast<double>(pixels.total())),
                                                  pixels.cols, pixels.rows));
  std::vector<std::uint8_t> jpeg;
  cv::imencode(".jpg", small, jpeg, {cv::IMWRITE_JPEG_QUALITY, kQuality});
  view.picture.assign(jpeg.begin(), jpeg.end());
}

cv::Mat picture_of(const View& view) { return view.picture.empty() ? cv::Mat() : decode_jpeg(view.picture); }

InputView::InputView(const Lens& lens, cv::Size size) : pixels_(size) {
  constexpr double kShortestFocal = 0.35;  // of the longer side: 110 degrees
  constexpr double kLongestFocal = 50;
  constexpr int kHalvings = 15;
  const double side = std::max(size.width, size.height);
  pinhole_ = {LensModel::kPinhole,    size.width, size.height,
              kShortestFocal * side,  0,          (size.width - 1) / 2.0,
              (size.height - 1) / 2.0};
  double step = kLongestFocal / kShortestFocal;
  for (int halving = 0; halving < kHalvings; ++halving) {
    step = std::sqrt(step);
    pinhole_.fx *= step;
    if (fits_into(pinhole_, lens)) pinhole_.fx /= step;
  }
  pinhole_.fy = pinhole_.fx;

  shrunk_ = shrunk_by(pinhole_.fx / lens.focal_px(), lens.width(), lens.height());
  const Eigen::Array2d factor(1.0 * shrunk_.width / lens.width(), 1.0 * shrunk_.height / lens.height());
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const Vec2 pixel = lens.project(direction_of(pinhole_, x, y)).value_or(Vec2::Zero());
      const Eigen::Array2f there = ((pixel.array() + 0.5) * factor - 0.5).cast<float>();
      pixels_(y, x) = {there.x(), there.y()};
    }
  }
}

cv::Mat3b InputView::render(const cv::Mat& pixels) const {
  cv::Mat view;
  cv::remap(resized(pixels, shrunk_), view, pixels_, cv::noArray(), cv::INTER_CUBIC, cv::BORDER_REPLICATE);
  if (view.channels() == 1) cv::cvtColor(view, view, cv::COLOR_GRAY2BGR);
  return view;
}

}  // namespace anyrig
