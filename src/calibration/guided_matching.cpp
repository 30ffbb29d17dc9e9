#include "calibration/guided_matching.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/LU>

#include "vision/corners.hpp"
#include "vision/flow.hpp"

namespace anyrig {
namespace {

// Inverse ranges, in baselines. The search starts beyond infinity because yaw may be off unnoticed.
constexpr double kFarthest = -1 * kDegree;
constexpr double kNearest = 0.2;
constexpr double kWidest = 0.6;

constexpr float kMinCorrelation = 0.8F;
constexpr double kNoiseFloorPx = 0.05;
constexpr double kMaxNoisePx = 0.3;

class Matcher {
 public:
  Matcher(const CameraPair& pair, const Turn& turn, const ImagePair& images, Reach reach)
      : pair_(pair),
        images_(images),
        epipolar_(pair.second_from_first, turn),
        typical_inverse_range_(pair.typical_inverse_range()),
        farthest_(reach == Reach::kWide ? -kWidest : kFarthest),
        nearest_((reach == Reach::kWide ? kWidest : kNearest) + 2 * typical_inverse_range_),
        pixel_rad_(pair.pixel_rad()) {}

  std::optional<PairMatch> match(const Vec2f& corner) {
    const Vec2 pixel = corner.cast<double>();
    const auto first = pair_.first.unproject(pixel);
    auto warp = first ? warp_at(pixel, *first) : std::nullopt;
    if (!warp) return std::nullopt;

    // The patch must hold no detail that the second camera cannot see.
    const float wanted_scale = scale_of(matching_level(pair_.second));
    int level = 0;
    for (; warp->determinant() < 0.4F * wanted_scale * wanted_scale && level < images_.first.top_level();
         ++level)
      *warp *= 2;
    const Patch patch = cut_patch(images_.first, level, corner);

    trace_curve(*first, search_spacing_px(*warp, images_.second));
    const auto found = search_patch(patch, *warp, images_.second, curve_);
    const auto aligned = found ? align_patch(patch, images_.second, {*found, *warp}) : std::nullopt;
    if (!aligned || aligned->correlation < kMinCorrelation) return std::nullopt;
    const auto second = pair_.second.unproject(aligned->placement.pixel.cast<double>());
    if (!second) return std::nullopt;

    const Mat23 projection = pair_.second.project_jacobian(*second);
    const Vec2 across_per_px =
        (projection * projection.transpose()).inverse() * (projection * epipolar_.normal_of(*first));
    const double variance = across_per_px.dot(aligned->covariance.cast<double>() * across_per_px);
    const double sigma_rad = std::sqrt(variance + std::pow(kNoiseFloorPx * pixel_rad_, 2));
    if (sigma_rad > kMaxNoisePx * pixel_rad_) return std::nullopt;
    return PairMatch{*first, *second, pixel, sigma_rad};
  }

 private:
  std::optional<Vec2> pixel_of(const Vec3& first, double inverse_range) const {
    return pair_.second.project(epipolar_.direction_of(first, inverse_range));
  }

  // How the surroundings of a pixel of the first image appear in the second.
  std::optional<Mat2f> warp_at(const Vec2& pixel, const Vec3& first) const {
    const auto centre = pixel_of(first, typical_inverse_range_);
    Mat2f warp;
    for (int axis = 0; axis < 2; ++axis) {
      const auto beside = pair_.first.unproject(pixel + Vec2::Unit(axis));
      const auto there = beside ? pixel_of(*beside, typical_inverse_range_) : std::nullopt;
      if (!centre || !there) return std::nullopt;
      warp.col(axis) = (*there - *centre).cast<float>();
    }
    return warp;
  }

  // A few chords follow the curve closely enough, and spare most of the projections.
  void trace_curve(const Vec3& first, float spacing_px) {
    constexpr double kChordLength = 0.05;
    const int chords = static_cast<int>(std::ceil((nearest_ - farthest_) / kChordLength));
    curve_.clear();
    std::optional<Vec2> from = pixel_of(first, farthest_);
    for (int chord = 1; chord <= chords; ++chord) {
      const auto to = pixel_of(first, std::lerp(farthest_, nearest_, static_cast<double>(chord) / chords));
      const double length_px = from && to ? (*to - *from).norm() : 0;
      const int steps =
          length_px < pair_.second.width() ? static_cast<int>(std::ceil(length_px / spacing_px)) : 0;
      for (int step = 0; step < steps; ++step) {
        const Vec2 pixel = *from + (*to - *from) * (static_cast<double>(step) / steps);
        if (pair_.second.contains(pixel)) curve_.emplace_back(pixel.cast<float>());
      }
      from = to;
    }
  }

  const CameraPair& pair_;
  ImagePair images_;
  Epipolar epipolar_;
  double typical_inverse_range_, farthest_, nearest_;
  double pixel_rad_;
  std::vector<Vec2f> curve_;
};

}  // namespace

std::vector<Vec2f> spread_corners(const CameraPair& pair, const Pyramid& first, int level, int count) {
  constexpr int kPerCell = 2;
  constexpr int kMaxPerCell = 12;  // where most of the view is blank or not shared
  const Lens& lens = pair.first;
  const Epipolar epipolar(pair.second_from_first, Turn::Zero());

  // Every cell's strongest corner comes before any cell's second strongest.
  const auto side_px = static_cast<float>(std::sqrt(1.0 * kPerCell * lens.width() * lens.height() / count));
  const auto cell_of = [&](auto coordinate) {
    return static_cast<int>(static_cast<float>(coordinate) / side_px);
  };
  const int columns = cell_of(lens.width()) + 1;
  std::vector<int> taken(columns * (cell_of(lens.height()) + 1));
  std::vector<std::vector<Vec2f>> by_rank(kMaxPerCell);
  for (const Corner& corner : detect_corners(first, std::min(level, first.top_level())))
    if (const int rank = taken[cell_of(corner.pixel.y()) * columns + cell_of(corner.pixel.x())]++;
        rank < kMaxPerCell)
      by_rank[rank].push_back(corner.pixel);

  std::vector<Vec2f> corners;
  for (const std::vector<Vec2f>& pixels : by_rank) {
    for (const Vec2f& pixel : pixels) {
      if (std::ssize(corners) == count) return corners;
      if (pair.shares(epipolar, pixel.cast<double>())) corners.push_back(pixel);
    }
  }
  return corners;
}

std::vector<PairMatch> match_along_epipolar_curves(const CameraPair& pair, const Turn& turn,
                                                   const ImagePair& images, std::span<const Vec2f> corners,
                                                   Reach reach) {
  Matcher matcher(pair, turn, images, reach);
  std::vector<PairMatch> matches;
  matches.reserve(corners.size());
  for (const Vec2f& corner : corners) {
    if (const auto match = matcher.match(corner)) matches.push_back(*match);
  }
  return matches;
}

}  // namespace anyrig
