#include "sim/renderer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

#include <tbb/parallel_for.h>

#include "sim/canvas.hpp"
#include "sim/scene.hpp"

namespace anyrig::sim {
namespace {

using Eigen::Array4f;

constexpr int kPacketSide = 4;
constexpr int kTileCorners = 32;
constexpr int kTileSide = kTileCorners - 1;

float sky(const Array4f& direction) { return 225 + 45 * std::min(direction.y(), 0.0F); }

// One camera at one pose.
struct View {
  View(const Scene& scene, const cv::Mat_<cv::Vec3f>& corner_bearings, const SE3& scene_from_cam)
      : scene(scene), bearings(corner_bearings), origin(scene_from_cam.translation()) {
    rotation.topRows<3>() = scene_from_cam.rotationMatrix().cast<float>();
  }

  // Beyond the image, the nearest corner's.
  Array4f corner_direction(int x, int y) const {
    const cv::Vec3f& bearing = bearings(std::min(y, bearings.rows - 1), std::min(x, bearings.cols - 1));
    return rotation.col(0) * bearing[0] + rotation.col(1) * bearing[1] + rotation.col(2) * bearing[2];
  }

  const Scene& scene;
  const cv::Mat_<cv::Vec3f>& bearings;
  Point origin;
  Eigen::Array<float, 4, 3> rotation = Eigen::Array<float, 4, 3>::Zero();
};

// Traces a ray through each pixel corner of a tile. A pixel whose corners agree shows one surface, whose
// texture filters itself; only the others, on silhouettes, need more rays.
class TileRenderer {
 public:
  explicit TileRenderer(const View& view)
      : view_(view), packet_(view.origin.cast<float>()), canvas_(view.origin) {}

  [[gnu::flatten]] void render_band(int top, cv::Mat_<float>& image) {
    const int height = std::min(kTileSide, image.rows - top);
    for (int left = 0; left < image.cols; left += kTileSide) {
      const int width = std::min(kTileSide, image.cols - left);
      for (int y = 0; y < kTileCorners; ++y) {
        for (int x = 0; x < kTileCorners; ++x) points_[y][x] = view_.corner_direction(left + x, top + y);
      }
      for (int y = 0; y <= height; y += kPacketSide) {
        for (int x = 0; x <= width; x += kPacketSide) trace_corners(x, y);
      }
      for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) paint_pixel(x, y, image(top + y, left + x));
      }
    }
    canvas_.flush();
  }

 private:
  template <typename T>
  using Grid = std::array<std::array<T, kTileCorners>, kTileCorners>;

  void trace_corners(int first_x, int first_y) {
    for (int i = 0; i < Packet::kSize; ++i) {
      packet_.aim(i, points_[first_y + i / kPacketSide][first_x + i % kPacketSide]);
    }
    view_.scene.trace(packet_);
    for (int i = 0; i < Packet::kSize; ++i) {
      const int x = first_x + i % kPacketSide;
      const int y = first_y + i / kPacketSide;
      points_[y][x].w() = packet_.inverse_range(i);
      surfaces_[y][x] = packet_.surfaces[i];
    }
  }

  void paint_pixel(int x, int y, float& pixel) {
    const Array4f falling = points_[y + 1][x + 1] - points_[y][x];
    const Array4f rising = points_[y][x + 1] - points_[y + 1][x];
    const Array4f centre =
        (points_[y][x] + points_[y][x + 1] + points_[y + 1][x] + points_[y + 1][x + 1]) / 4;
    if (std::isnan(centre.x())) return;
    const Array4f step_x = (falling + rising) / 2;
    const Array4f step_y = (falling - rising) / 2;
    const Surface* surface = surfaces_[y][x];
    if (surface != surfaces_[y][x + 1] || surface != surfaces_[y + 1][x] ||
        surface != surfaces_[y + 1][x + 1]) {
      paint_silhouette(pixel, centre, step_x, step_y);
    } else if (surface != nullptr) {
      canvas_.paint(pixel, 1, *surface, centre, step_x, step_y);
    } else {
      pixel = sky(centre);
    }
  }

  void paint_silhouette(float& pixel, const Array4f& centre, Array4f step_x, Array4f step_y) {
    // A lattice with one ray in each of 16 rows and columns, centred on the pixel.
    constexpr std::array<int, Packet::kSize> kRowOf{2, 7, 12, 1, 6, 11, 0, 5, 10, 15, 4, 9, 14, 3, 8, 13};
    const auto offset = [](int i) { return (static_cast<float>(i) + 0.5F) / Packet::kSize - 0.5F; };
    std::array<Array4f, Packet::kSize> points;
    for (int i = 0; i < Packet::kSize; ++i) {
      points[i] = centre + offset(i) * step_x + offset(kRowOf[i]) * step_y;
      packet_.aim(i, points[i]);
    }
    view_.scene.trace(packet_);
    for (int i = 0; i < Packet::kSize; ++i) points[i].w() = packet_.inverse_range(i);

    // Each surface is shaded once, in the middle of the part of the pixel that it covers.
    for (unsigned left = (1U << Packet::kSize) - 1; left != 0;) {
      const int first = std::countr_zero(left);
      const Surface* surface = packet_.surfaces[first];
      unsigned same = 0;
      for (int i = 0; i < Packet::kSize; ++i)
        same |= static_cast<unsigned>(packet_.surfaces[i] == surface) << i;
      left &= ~same;
      Array4f middle = Array4f::Zero();
      float count = 0;
      for (; same != 0; same &= same - 1, ++count) middle += points[std::countr_zero(same)];
      middle /= count;
      if (surface == nullptr) {
        pixel += count / Packet::kSize * sky(middle);
        continue;
      }
      const Array4f normal = packet_.normal(first);
      const Array4f plane = normal * (middle.w() / (normal * middle).sum());
      step_x.w() = (plane * step_x).sum();
      step_y.w() = (plane * step_y).sum();
      canvas_.paint(pixel, count / Packet::kSize, *surface, middle, step_x, step_y);
    }
  }

  const View& view_;
  Packet packet_;
  Canvas canvas_;
  Grid<Array4f> points_;
  Grid<const Surface*> surfaces_{};
};

}  // namespace

Renderer::Renderer(const Lens& lens) : corner_bearings_(lens.height() + 1, lens.width() + 1) {
  tbb::parallel_for(0, corner_bearings_.rows, [&](int y) {
    for (int x = 0; x < corner_bearings_.cols; ++x) {
      // A hair inside the border, which is where a panorama ends.
      const Vec2 corner(std::clamp(x - 0.5, -0.499, lens.width() - 0.501),
                        std::clamp(y - 0.5, -0.499, lens.height() - 0.501));
      const Vec3f bearing = lens.unproject(corner).value_or(Vec3::Constant(NAN)).cast<float>();
      corner_bearings_(y, x) = {bearing.x(), bearing.y(), bearing.z()};
    }
  });
}

cv::Mat Renderer::radiance(const Scene& scene, const SE3& scene_from_cam) const {
  const View view(scene, corner_bearings_, scene_from_cam);
  cv::Mat_<float> image(corner_bearings_.rows - 1, corner_bearings_.cols - 1, 0.0F);
  tbb::parallel_for(0, (image.rows + kTileSide - 1) / kTileSide, [&](int band) {
    const int top = band * kTileSide;
    std::make_unique<TileRenderer>(view)->render_band(top, image);
  });
  return image;
}

cv::Mat Renderer::depth_m(const Scene& scene, const SE3& scene_from_cam) const {
  const View view(scene, corner_bearings_, scene_from_cam);
  cv::Mat_<float> depth(corner_bearings_.rows - 1, corner_bearings_.cols - 1, 0.0F);
  tbb::parallel_for(0, depth.rows, [&](int y) {
    Packet packet(view.origin.cast<float>());
    std::array<float, Packet::kSize> forward{};
    for (int left = 0; left < depth.cols; left += Packet::kSize) {
      for (int i = 0, x = left; i < Packet::kSize; ++i, ++x) {
        const Array4f direction = view.corner_direction(x, y) + view.corner_direction(x + 1, y) +
                                  view.corner_direction(x, y + 1) + view.corner_direction(x + 1, y + 1);
        forward[i] = (direction * view.rotation.col(2)).sum();
        packet.aim(i, direction);
      }
      scene.trace(packet);
      for (int i = 0; i < std::min(Packet::kSize, depth.cols - left); ++i) {
        if (packet.surfaces[i] != nullptr && forward[i] > 0)
          depth(y, left + i) = forward[i] / packet.inverse_range(i);
      }
    }
  });
  return depth;
}

}  // namespace anyrig::sim
