#include "atlas/occupancy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <unordered_map>

#include <Eigen/Geometry>
#include <opencv2/imgproc.hpp>

#include "geometry/error.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr double kMaxCells = 2e8;
constexpr double kReach = 2.5;        // in typical ranges; points further off are too rough, and too few
constexpr double kGroundTilt = 0.02;  // how far off the ground's plane may be, per distance
constexpr int kMinRays = 2;

// The median over scans of their median range.
double typical_range_m(const std::vector<Scan>& scans) {
  std::vector<float> medians;
  for (const Scan& scan : scans) {
    std::vector<float> ranges;
    ranges.reserve(scan.returns.size());
    for (const Scan::Return& found : scan.returns) ranges.push_back(found.offset.norm());
    if (!ranges.empty()) medians.push_back(median(std::move(ranges)));
  }
  if (medians.empty())
    throw Error("the map has no points of known distance to make a grid of; record with the camera moving");
  return median(std::move(medians));
}

// Cells much smaller than the gaps between points would leave walls full of holes.
double default_cell_m(double range_m) {
  for (const double cell_m : {0.05, 0.1, 0.2, 0.5}) {
    if (range_m < 100 * cell_m) return cell_m;
  }
  return 1;
}

// A ray over the ground: x and y are the world's, and z is the height above the ground.
struct GroundRay {
  Vec3 from;
  Vec3 to;
  double sigma_m = 0;
};

template <typename Visit>
void for_each_ray(const std::vector<Scan>& scans, double reach_m, const Visit& visit) {
  for (const Scan& scan : scans) {
    const Vec3 from(scan.origin.x(), scan.origin.y(), scan.ground.height);
    for (const Scan::Return& found : scan.returns) {
      const Vec3 offset = found.offset.cast<double>();
      const Vec3 to(from.x() + offset.x(), from.y() + offset.y(), scan.ground.height_of(offset));
      if (offset.norm() < reach_m) visit(GroundRay{from, to, found.sigma_m});
    }
  }
}

// Counts the rays that end in each cell, and then those that cross it.
class Votes {
 public:
  Votes(const Eigen::AlignedBox2d& bounds_m, double cell_m, const OccupancyOptions& options)
      : options_(options),
        cell_m_(cell_m),
        origin_m_(((bounds_m.min() / cell_m).array().floor() - 1) * cell_m) {
    const Vec2 size = ((bounds_m.max() - origin_m_) / cell_m).array().floor() + 2;
    if (!(size.prod() <= kMaxCells)) {
      throw Error("a grid of " + std::to_string(std::llround(size.x())) + " by " +
                  std::to_string(std::llround(size.y())) +
                  " cells is over the limit of 200 million; choose larger cells with --cell");
    }
    cells_ = cv::Mat1b::zeros(static_cast<int>(size.y()), static_cast<int>(size.x()));
    lowest_ = cv::Mat1b(cells_.size(), kMaxLevel);
  }

  void add_end(const GroundRay& ray) {
    const double height_m = ray.to.z();
    if (height_m < options_.low_m + kGroundTilt * (ray.to - ray.from).norm() || height_m > options_.high_m)
      return;
    const int index = index_of(ray.to);
    cells_(index) = kHasObstacle;
    Obstacle& obstacle = obstacles_[index];
    obstacle.low_m = std::min(obstacle.low_m, height_m);
    obstacle.high_m = std::max(obstacle.high_m, height_m);
    ++obstacle.ends;
  }

  void add_path(const GroundRay& ray) {
    const Vec3 span = ray.to - ray.from;
    // The surface may be nearer than it was measured.
    const double clear_share = 1 - (2 * ray.sigma_m + cell_m_) / span.norm();
    const double step = cell_m_ / std::max(span.head<2>().cwiseAbs().maxCoeff(), cell_m_);
    for (int i = 0; i * step < clear_share; ++i) {
      const Vec3 point = ray.from + i * step * span;
      if (point.z() > options_.high_m) continue;
      const int index = index_of(point);
      lowest_(index) = std::min(lowest_(index), level_of(point.z()));
      std::uint8_t& cell = cells_(index);
      if (cell < kMinRays) ++cell;
      if (cell != kHasObstacle) continue;
      // A ray over or under an obstacle says nothing against it.
      Obstacle& obstacle = obstacles_.at(index);
      if (point.z() > obstacle.low_m - cell_m_ && point.z() < obstacle.high_m) ++obstacle.crossings;
    }
  }

  OccupancyGrid conclude() && {
    // A cell on a surface is partly empty, so rays do graze it. Far more of them cross where something has
    // moved on, or was mismatched.
    constexpr int kMaxCrossingsPerEnd = 4;
    for (std::uint8_t& cell : cells_)
      cell = cell == kMinRays ? OccupancyGrid::kFree : OccupancyGrid::kUnknown;
    cv::Mat1b tops = cv::Mat1b::zeros(cells_.size());
    for (const auto& [index, obstacle] : obstacles_) {
      if (obstacle.crossings > kMaxCrossingsPerEnd * obstacle.ends) {
        cells_(index) = OccupancyGrid::kFree;
      } else if (obstacle.ends >= kMinRays) {
        cells_(index) = OccupancyGrid::kOccupied;
        tops(index) = level_of(obstacle.high_m);
      }
    }
    // An obstacle is wider than the points on it, so near one, rays that passed higher clear nothing.
    constexpr int kNearCells = 5;
    cv::dilate(tops, tops,
               cv::getStructuringElement(cv::MORPH_ELLIPSE, {2 * kNearCells + 1, 2 * kNearCells + 1}));
    for (int index = 0; index < static_cast<int>(cells_.total()); ++index) {
      if (cells_(index) == OccupancyGrid::kFree && tops(index) > 0 && lowest_(index) >= tops(index))
        cells_(index) = OccupancyGrid::kUnknown;
    }
    return {cells_, origin_m_, cell_m_};
  }

 private:
  static constexpr std::uint8_t kHasObstacle = 255;
  static constexpr std::uint8_t kMaxLevel = 255;

  struct Obstacle {
    double low_m = std::numeric_limits<double>::infinity();
    double high_m = -std::numeric_limits<double>::infinity();
    int ends = 0;
    int crossings = 0;
  };

  // A height in one byte.
  std::uint8_t level_of(double height_m) const {
    return cv::saturate_cast<std::uint8_t>(kMaxLevel * height_m / options_.high_m);
  }

  int index_of(const Vec3& point) const {
    const Eigen::Vector2i cell = ((point.head<2>() - origin_m_) / cell_m_).cast<int>();
    return cell.y() * cells_.cols + cell.x();
  }

  OccupancyOptions options_;
  double cell_m_;
  Vec2 origin_m_;
  cv::Mat1b cells_;   // crossings, up to kMinRays; or kHasObstacle
  cv::Mat1b lowest_;  // the level of the lowest crossing
  std::unordered_map<int, Obstacle> obstacles_;
};

}  // namespace

OccupancyGrid occupancy_of(const std::vector<Scan>& scans, const OccupancyOptions& options) {
  const double range_m = typical_range_m(scans);
  const double reach_m = kReach * range_m;
  Eigen::AlignedBox2d bounds_m;
  for_each_ray(scans, reach_m,
               [&](const GroundRay& ray) { bounds_m.extend(ray.from.head<2>()).extend(ray.to.head<2>()); });
  Votes votes(bounds_m, options.cell_m.value_or(default_cell_m(range_m)), options);
  for_each_ray(scans, reach_m, [&](const GroundRay& ray) { votes.add_end(ray); });
  for_each_ray(scans, reach_m, [&](const GroundRay& ray) { votes.add_path(ray); });
  return std::move(votes).conclude();
}

}  // namespace anyrig
