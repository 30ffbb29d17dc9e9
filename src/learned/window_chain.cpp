#include "learned/window_chain.hpp"

#include <algorithm>

#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

// The factor on the later depth of the same images that makes it the earlier.
std::optional<double> depth_ratio(std::span<const PosedPicture> earlier,
                                  std::span<const PosedPicture> later) {
  constexpr int kStride = 13;
  std::vector<float> ratios;
  for (std::size_t view = 0; view < later.size(); ++view) {
    for (int i = 0; i < static_cast<int>(later[view].depth.total()); i += kStride) {
      if (earlier[view].depth(i) > 0 && later[view].depth(i) > 0)
        ratios.push_back(earlier[view].depth(i) / later[view].depth(i));
    }
  }
  return ratios.empty() ? std::nullopt : std::optional<double>(median(std::move(ratios)));
}

}  // namespace

WindowChain::Link WindowChain::add(std::vector<PosedPicture> pictures, std::size_t shared,
                                   std::optional<double> metres_per_unit) {
  // A piece has one unit, so the first metres begin another.
  const bool may_attach = !last_.empty() && (link_.is_metric || !metres_per_unit);
  if (const auto attached =
          may_attach ? attach(std::span(pictures).first(shared), metres_per_unit) : std::nullopt) {
    link_ = {*attached, false, link_.is_metric};
  } else {
    link_ = {Similarity{SE3(), metres_per_unit.value_or(1)} *
                 Similarity{pictures.front().window_from_cam.inverse()},
             true, metres_per_unit.has_value()};
  }
  last_ = std::move(pictures);
  return link_;
}

std::optional<Similarity> WindowChain::attach(std::span<const PosedPicture> shared,
                                              std::optional<double> scale) const {
  constexpr double kMaxTurnRad = 0.1;  // between what two windows say about one keyframe
  constexpr double kMaxScale = 1e6;
  const auto before = std::span(last_).last(shared.size());
  if (const auto ratio = keeps_scale_ ? 1.0 : depth_ratio(before, shared); ratio && !scale)
    scale = *ratio * link_.odom_from_window.scale;
  if (!scale || !(std::max(*scale, 1 / *scale) < kMaxScale)) return std::nullopt;

  std::vector<PoseMatch> matches;
  matches.reserve(shared.size());
  for (std::size_t i = 0; i < shared.size(); ++i)
    matches.push_back({link_.odom_from_window * before[i].window_from_cam, shared[i].window_from_cam});
  const Similarity odom_from_window = fit_window(matches, *scale);
  const auto agrees = [&](const PoseMatch& match) {
    return (match.target_from_cam.inverse() * (odom_from_window * match.window_from_cam)).so3().log().norm() <
           kMaxTurnRad;
  };
  return std::ranges::all_of(matches, agrees) ? std::optional(odom_from_window) : std::nullopt;
}

}  // namespace anyrig
