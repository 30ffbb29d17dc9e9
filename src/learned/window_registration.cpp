#include "learned/window_registration.hpp"

#include <algorithm>
#include <numeric>

#include "learned/window_check.hpp"

namespace anyrig {
namespace {

float likeness(const View& a, const View& b) {
  if (!a.embedding.empty() && a.embedding.size() == b.embedding.size())
    return std::inner_product(a.embedding.begin(), a.embedding.end(), b.embedding.begin(), 0.0F);
  return a.place && b.place ? shared_evidence(*a.place, *b.place) : 0;
}

}  // namespace

std::optional<std::pair<int, int>> choose_cameras(const Keyframe& old, const Keyframe& current) {
  std::optional<std::pair<int, int>> best;
  float most = 0;
  for (const View& a : old.views) {
    for (const View& b : current.views) {
      if (a.picture.empty() || b.picture.empty()) continue;
      const float score = likeness(a, b);
      if (best && score <= most) continue;
      best = {a.camera, b.camera};
      most = score;
    }
  }
  return best;
}

std::variant<Loop, RejectionReason> WindowRegistration::relate(const Submap& old,
                                                               const Submap& current) const {
  constexpr std::size_t kViewsPerSide = 3;
  const auto cameras = choose_cameras(old.keyframes.front(), current.keyframes.back());
  if (!cameras) return RejectionReason::kFewMatches;
  WindowSide old_side = side_of(old, cameras->first, kViewsPerSide);
  WindowSide new_side = side_of(current, cameras->second, kViewsPerSide);
  if (std::min(old_side.views.size(), new_side.views.size()) < 2) return RejectionReason::kFewMatches;

  std::vector<SideWindows::Photo> photos;
  for (const WindowSide* const side : {&old_side, &new_side}) {
    for (const auto& [keyframe, view] : side->views) photos.push_back(photo_of(*view, side->submap->rig));
  }
  const std::vector<PosedPicture> pictures = windows_->pose(photos);
  if (pictures.empty()) return RejectionReason::kNoCommonPose;
  old_side.pictures = std::span(pictures).first(old_side.views.size());
  new_side.pictures = std::span(pictures).last(new_side.views.size());
  return check_window(old_side, new_side);
}

std::variant<Loop, RejectionReason> MatchingFirst::relate(const Submap& old, const Submap& current) const {
  auto answer = MatchingRegistration().relate(old, current);
  const Keyframe& newest = current.keyframes.back();
  const bool asks = !std::holds_alternative<Loop>(answer) && newest.id % stride_ == 0 &&
                    choose_cameras(old.keyframes.front(), newest);
  return asks ? network_->relate(old, current) : answer;
}

}  // namespace anyrig
