#include "odometry/landmark_search.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/LU>

#include "vision/flow.hpp"

namespace anyrig {
namespace {

constexpr double kMaxParallaxRad = 0.3;

// Pixels between the images of two inverse distances, following the lens's curve.
std::vector<Vec2f> pixels_along(const Eye& eye, AnchoredPoint point, double far, double near,
                                float spacing_px) {
  constexpr int kChords = 4;
  constexpr float kMaxChordPx = 2000;
  std::vector<Vec2f> pixels;
  std::optional<Vec2f> from;
  for (int chord = 0; chord <= kChords; ++chord) {
    point.inverse_distance = std::lerp(far, near, static_cast<double>(chord) / kChords);
    const std::optional<Vec2f> to = eye.pixel_of(point);
    const float length_px = from && to ? (*to - *from).norm() : 0;
    const int steps = length_px < kMaxChordPx ? static_cast<int>(std::ceil(length_px / spacing_px)) : 0;
    for (int step = 0; step < steps; ++step) {
      const Vec2f pixel = *from + (*to - *from) * (static_cast<float>(step) / static_cast<float>(steps));
      if (eye.lens->contains(pixel.cast<double>())) pixels.push_back(pixel);
    }
    from = to;
  }
  return pixels;
}

bool is_recognisable(const Mat2f& warp, int base_level) {
  const Mat2f relative = warp / scale_of(base_level);
  const float area = relative.determinant();
  const float stretch = relative.squaredNorm() / (2 * area);  // 1 for a similarity, 1.25 for axes of 2 to 1
  return area > 0.2F && area < 9 && stretch < 1.3F;
}

}  // namespace

std::optional<Placement> expected_placement(const CameraTracker& camera, const AnchoredPoint& point,
                                            const Appearance& appearance) {
  const auto placement = camera.eye.sees(point) ? camera.eye.place(point, appearance) : std::nullopt;
  return placement && is_recognisable(placement->warp, camera.base_level()) ? placement : std::nullopt;
}

std::optional<Find> search_along_ray(const CameraTracker& camera, const Landmark& landmark,
                                     const Appearance& appearance, double scale_sigma, double noise) {
  const Eye& eye = camera.eye;
  AnchoredPoint point = landmark.point;
  const auto expected = eye.place(point, appearance);
  if (!expected) return std::nullopt;
  const double sigma = std::hypot(landmark.inverse_distance_sigma, scale_sigma * point.inverse_distance);
  const double baseline = (point.anchor - eye.viewpoint.centre).cross(point.direction).norm();
  const float spacing_px = search_spacing_px(expected->warp, camera.image());

  std::vector<Vec2f> candidates{expected->pixel};
  if (sigma * baseline * eye.lens->focal_px() > 0.5 * spacing_px) {
    const double far = std::max(point.inverse_distance - 3 * sigma, 0.0);
    const double near = point.inverse_distance + std::min(3 * sigma, kMaxParallaxRad / baseline);
    candidates = pixels_along(eye, point, far, near, spacing_px);
  }
  const auto track = camera.find(appearance, expected->warp, candidates);
  const auto ray =
      track ? ray_of(camera.observe(landmark.id, track->alignment, noise), *eye.lens) : std::nullopt;
  if (!ray) return std::nullopt;
  const DistanceFit distance =
      fit_distance(*ray, eye.viewpoint, point, landmark.has_distance(0.5) ? sigma : 3 * sigma);
  if (!(distance.error < kOutlierError && distance.inverse_distance > -3 * distance.sigma))
    return std::nullopt;
  return Find{*track, distance};
}

std::optional<Track> search_around(const CameraTracker& camera, const Landmark& landmark) {
  constexpr int kRadius = 3;
  const auto expected = expected_placement(camera, landmark.point, landmark.appearance);
  if (!expected) return std::nullopt;
  const float spacing_px = search_spacing_px(expected->warp, camera.image());
  std::vector<Vec2f> candidates;
  for (int y = -kRadius; y <= kRadius; ++y) {
    for (int x = -kRadius; x <= kRadius; ++x) {
      if (x * x + y * y <= kRadius * (kRadius + 1))
        candidates.emplace_back(expected->pixel + spacing_px * Vec2f(x, y));
    }
  }
  return camera.find(landmark.appearance, expected->warp, candidates);
}

}  // namespace anyrig
