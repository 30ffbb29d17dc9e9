#include "learned/network_depth.hpp"

#include <cmath>

#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

// The factor on the predicted inverse ranges, if the landmarks agree on one.
std::optional<float> scale_from(std::vector<float> ratios) {
  constexpr float kMaxError = 0.1;
  if (std::ssize(ratios) < kMinInliers) return std::nullopt;
  const float scale = median(ratios);
  for (float& ratio : ratios) ratio = std::abs(ratio / scale - 1);
  return median(std::move(ratios)) < kMaxError ? std::optional(scale) : std::nullopt;
}

}  // namespace

void predict_depth(SideWindows& windows, std::span<Shot* const> shots,
                   std::span<const SideWindows::Photo> photos) {
  constexpr float kConfidence = 40;  // the least that is kept: stereo is better where it works
  const std::vector<PosedPicture> pictures = windows.pose(photos);
  std::vector<std::vector<float>> ratios(pictures.size());
  std::vector<float> all_ratios;
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    for (const auto& [bearing, known] : shots[i]->guides) {
      if (const float predicted = pictures[i].inverse_range(bearing.cast<double>()); predicted > 0)
        all_ratios.push_back(ratios[i].emplace_back(known / predicted));
    }
  }
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    // A shot of a plain wall has few landmarks, but shares the window's unit.
    const std::optional<float> scale =
        scale_from(std::ssize(ratios[i]) < kMinInliers ? all_ratios : ratios[i]);
    if (!scale) continue;
    DepthMap& depth = shots[i]->predicted = DepthMap(shots[i]->coarse.grid);
    for (int y = 0; y < depth.grid.height; ++y) {
      for (int x = 0; x < depth.grid.width; ++x)
        depth.set(x, y, *scale * pictures[i].inverse_range(bearing_of(depth.grid, x, y).cast<double>()),
                  kConfidence);
    }
  }
}

}  // namespace anyrig
