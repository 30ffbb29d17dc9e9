#include "dense/picture.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Geometry>

#include "vision/pyramid.hpp"

namespace anyrig {
namespace {

constexpr double kMaxCells = 90'000;
constexpr double kWidestCosine = -0.35;  // 110° from the axis, where cells are already nine times as dense

Grid grid_for(const Lens& lens) {
  constexpr int kSamples = 32;
  Eigen::AlignedBox2f extent(Vec2f::Zero());
  for (int row = 0; row <= kSamples; ++row) {
    for (int column = 0; column <= kSamples; ++column) {
      const auto bearing = lens.unproject(Vec2(column * lens.width(), row * lens.height()) / kSamples);
      if (bearing && bearing->z() > kWidestCosine)
        extent.extend(cell_of({.focal = 1}, bearing->cast<float>()));
    }
  }
  const auto focal = static_cast<float>(std::min(lens.focal_px(), std::sqrt(kMaxCells / extent.volume())));
  const auto cells = [&](float size, int step) { return step * (static_cast<int>(focal * size) / step + 1); };
  return {cells(extent.sizes().x(), 2 * Picture::kWidthStep), cells(extent.sizes().y(), 2), focal,
          -focal * extent.min()};
}

float interpolate(const Plane& plane, const cv::Vec2f& pixel) {
  const int x = static_cast<int>(pixel[0]);
  const int y = static_cast<int>(pixel[1]);
  const auto along = [&](const std::uint8_t* row) {
    return static_cast<float>(row[x]) +
           (pixel[0] - static_cast<float>(x)) * static_cast<float>(row[x + 1] - row[x]);
  };
  const float above = along(plane.row(y));
  return above + (pixel[1] - static_cast<float>(y)) * (along(plane.row(y + 1)) - above);
}

}  // namespace

Picture::Picture(const Grid& cells, cv::Mat1f values)
    : grid(cells), grey(std::move(values)), quads(grey.size(), 0) {
  const auto byte = [](float value) { return static_cast<std::uint32_t>(cvRound(value)); };
  for (int y = 0; y + 1 < grid.height; ++y) {
    const float* const above = grey[y];
    const float* const below = grey[y + 1];
    for (int x = 0; x + 1 < grid.width; ++x) {
      if (std::isnan(above[x] + above[x + 1] + below[x] + below[x + 1])) continue;
      quads(y, x) = static_cast<int>(byte(above[x]) | byte(above[x + 1]) << 8 | byte(below[x]) << 16 |
                                     byte(below[x + 1]) << 24);
    }
  }
}

cv::Mat1f halved(const cv::Mat1f& values) {
  cv::Mat1f means(values.size() / 2);
  for (int y = 0; y < means.rows; ++y) {
    for (int x = 0; x < means.cols; ++x)
      means(y, x) = (values(2 * y, 2 * x) + values(2 * y, 2 * x + 1) + values(2 * y + 1, 2 * x) +
                     values(2 * y + 1, 2 * x + 1)) /
                    4;
  }
  return means;
}

Resampler::Resampler(const Lens& lens)
    : grid_(grid_for(lens)),
      level_(static_cast<int>(std::lround(std::log2(lens.focal_px() / grid_.focal)))),
      pixels_(grid_.height, grid_.width, cv::Vec2f(-1, -1)) {
  for (int y = 0; y < grid_.height; ++y) {
    for (int x = 0; x < grid_.width; ++x) {
      const auto pixel = lens.project(bearing_of(grid_, x, y).cast<double>());
      if (pixel && lens.contains(*pixel)) pixels_(y, x) = cv::Vec2d(pixel->x(), pixel->y());
    }
  }
}

Picture Resampler::picture(const cv::Mat& pixels, const cv::Mat1b& mask) const {
  Pyramid pyramid;
  pyramid.build(pixels);
  const int level = std::min(level_, pyramid.top_level());
  const float shrink = 1 / scale_of(level);
  cv::Mat1f grey(pixels_.size());
  std::transform(pixels_[0], pixels_[0] + pixels_.total(), grey[0], [&](const cv::Vec2f& pixel) {
    const bool is_hidden = pixel[0] < 0 || (!mask.empty() && mask(cvRound(pixel[1]), cvRound(pixel[0])) == 0);
    return is_hidden ? NAN : interpolate(pyramid[level], shrink * pixel);
  });
  return {grid_, grey};
}

cv::Mat3b Resampler::colours(const cv::Mat& pixels) const {
  cv::Mat3b colours(pixels_.size() / 2);
  for (int y = 0; y < colours.rows; ++y) {
    for (int x = 0; x < colours.cols; ++x) {
      cv::Vec3i sum;
      int count = 0;
      for (int corner = 0; corner < 4; ++corner) {
        const cv::Vec2f& pixel = pixels_(2 * y + corner / 2, 2 * x + corner % 2);
        if (pixel[0] < 0) continue;
        const std::uint8_t* const value = pixels.ptr(cvRound(pixel[1]), cvRound(pixel[0]));
        sum += pixels.channels() == 3 ? cv::Vec3i(value[0], value[1], value[2]) : cv::Vec3i::all(*value);
        ++count;
      }
      colours(y, x) = sum / std::max(count, 1);
    }
  }
  return colours;
}

}  // namespace anyrig
