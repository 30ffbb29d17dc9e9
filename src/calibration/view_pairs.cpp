#include "calibration/view_pairs.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/statistics.hpp"
#include "vision/corners.hpp"
#include "vision/flow.hpp"

namespace anyrig {

std::optional<ViewPair> ViewPairCollector::add(const cv::Mat& pixels, const cv::Mat& mask) {
  constexpr double kFlowShare = 0.06;  // of the diagonal
  std::swap(latest_, previous_);
  latest_.build(pixels, mask);
  const int level = base_level_for(pixels.cols, pixels.rows);
  follow_tracks(level);

  std::optional<ViewPair> pair;
  if (!tracks_.empty()) {
    std::vector<float> flows;
    flows.reserve(tracks_.size());
    for (const Track& track : tracks_) flows.push_back((track.pixel - track.start).norm());
    const bool far = median(std::move(flows)) > kFlowShare * std::hypot(pixels.cols, pixels.rows);
    if (!far && 2 * tracks_.size() > started_) return std::nullopt;
    pair.emplace();
    for (const Track& track : tracks_) {
      pair->first.emplace_back(track.start.cast<double>());
      pair->second.emplace_back(track.pixel.cast<double>());
    }
  }
  start_tracks(level);
  return pair;
}

// The strongest corner in each cell of a grid, as the edges of the image say most about a lens.
void ViewPairCollector::start_tracks(int level) {
  constexpr int kSide = 24;
  constexpr float kMinStrength = 3;
  const Eigen::Array2f cell_size = Eigen::Array2f(latest_[0].width, latest_[0].height) / kSide;
  Eigen::Array<bool, kSide, kSide> taken = decltype(taken)::Constant(false);
  tracks_.clear();
  for (const Corner& corner : detect_corners(latest_, level + 1)) {
    if (corner.strength < kMinStrength) break;
    const Eigen::Array2i cell = (corner.pixel.array() / cell_size).cast<int>().min(kSide - 1);
    if (!std::exchange(taken(cell.x(), cell.y()), true)) tracks_.push_back({corner.pixel, corner.pixel});
  }
  started_ = tracks_.size();
}

void ViewPairCollector::follow_tracks(int level) {
  constexpr int kReach = 4;
  constexpr float kMinCorrelation = 0.85F;
  const Eigen::Array2f last_pixel(latest_[0].width - 1, latest_[0].height - 1);
  std::vector<Track> followed;
  for (const Track& track : tracks_) {
    const auto rough =
        follow(previous_, track.pixel, latest_, {track.pixel + track.step}, level + kReach, level);
    const auto fine = rough ? align_patch(cut_patch(previous_, level, track.pixel), latest_,
                                          {*rough, scale_of(level) * Mat2f::Identity()})
                            : std::nullopt;
    if (!fine || fine->correlation < kMinCorrelation) continue;
    const Vec2f& pixel = fine->placement.pixel;
    if ((pixel.array() >= 0 && pixel.array() <= last_pixel).all())
      followed.push_back({track.start, pixel, pixel - track.pixel});
  }
  tracks_ = std::move(followed);
}

}  // namespace anyrig
