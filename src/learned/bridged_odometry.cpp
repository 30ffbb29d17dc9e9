#include "learned/bridged_odometry.hpp"

#include <algorithm>

#include "calibration/scale_rectification.hpp"
#include "learned/window_check.hpp"

namespace anyrig {
namespace {

constexpr int kSideKeyframes = 3;
constexpr std::size_t kMaxPhotos = 12;
constexpr std::size_t kMaxStride = 32;  // beyond which the photos would have too little in common

bool can_be_a_side(const Submap& submap) {
  return side_of(submap, 0, kSideKeyframes).views.size() == kSideKeyframes;
}

}  // namespace

std::optional<Estimate> BridgedOdometry::add(Image image) {
  if (image.camera == 0)
    image.pixels = [pixels = unanswered_[image.time_ns] = image.pixels()] { return pixels; };
  std::optional<Estimate> estimate = inner_->add(std::move(image));
  if (!estimate) return estimate;
  const auto own = unanswered_.find(estimate->time_ns);
  note(*estimate, own == unanswered_.end() ? cv::Mat() : own->second);
  unanswered_.erase(unanswered_.begin(), unanswered_.upper_bound(estimate->time_ns));
  return estimate;
}

void BridgedOdometry::note(const Estimate& estimate, const cv::Mat& pixels) {
  const bool is_lost = estimate.status == TrackingStatus::kLost;
  if (!gap_ && is_lost) {
    Submap before = inner_->recent_keyframes(kSideKeyframes);
    std::ranges::reverse(before.keyframes);
    if (can_be_a_side(before)) gap_ = Gap{std::move(before)};
  }
  if (!gap_) return;
  if ((!is_lost && estimate.piece == gap_->before.piece) || gap_->stride > kMaxStride) return gap_.reset();

  if (!pixels.empty() && !is_blank(pixels)) {
    if (is_lost) gap_->lost_ns.push_back(estimate.time_ns);
    if (gap_->frames++ % gap_->stride == 0) gap_->photos.push_back({0, estimate.time_ns, nullptr, pixels});
  }
  if (gap_->photos.size() > kMaxPhotos) {
    std::erase_if(gap_->photos, [index = 0](const SideWindows::Photo&) mutable { return index++ % 2 == 1; });
    gap_->stride *= 2;
  }
  const Submap after = estimate.is_keyframe ? inner_->recent_keyframes(kSideKeyframes) : Submap{};
  if (!can_be_a_side(after)) return;
  bridge(*gap_, after);
  gap_.reset();
}

void BridgedOdometry::bridge(Gap& gap, const Submap& after) {
  WindowSide old_side = side_of(gap.before, 0, kSideKeyframes);
  WindowSide new_side = side_of(after, 0, kSideKeyframes);
  const Keyframe& first = after.keyframes.front();
  std::vector<SideWindows::Photo> photos;
  photos.reserve(old_side.views.size() + gap.photos.size() + new_side.views.size());
  for (const auto& [keyframe, view] : old_side.views) photos.push_back(photo_of(*view, after.rig));
  for (SideWindows::Photo& photo : gap.photos) {
    photo.lens = &after.rig[0].lens;
    if (photo.time_ns < first.time_ns) photos.push_back(photo);
  }
  for (const auto& [keyframe, view] : new_side.views) photos.push_back(photo_of(*view, after.rig));

  const std::vector<PosedPicture> pictures = windows_->pose(photos);
  const auto part = [](const PosedPicture& a, const PosedPicture& b) {
    return compare_pictures(b, a) == Support::kContradicts;
  };
  if (pictures.empty() || std::ranges::adjacent_find(pictures, part) != pictures.end()) return;
  old_side.pictures = std::span(pictures).first(kSideKeyframes);
  new_side.pictures = std::span(pictures).last(kSideKeyframes);
  const auto answer = join_sides(old_side, new_side);
  if (!std::holds_alternative<Loop>(answer)) return;
  bridges_.push_back(std::get<Loop>(answer));

  const Similarity odom_from_window = *fit_side(new_side);
  Trajectory path;
  for (std::size_t i = 0; i < photos.size(); ++i)
    path.push_back({photos[i].time_ns, odom_from_window * pictures[i].window_from_cam});
  for (const TimeNs time_ns : gap.lost_ns) {
    const SE3 odom_from_rig = *interpolate(path, time_ns);
    recovered_.push_back({first.id,
                          first.odom_from_rig.inverse() * odom_from_rig,
                          {.time_ns = time_ns,
                           .odom_from_rig = odom_from_rig,
                           .units_per_m = first.units_per_m,
                           .views = {{0, time_ns}}}});
  }
}

std::vector<Submap> BridgedOdometry::take_submaps() {
  std::vector<Submap> submaps = inner_->take_submaps();
  for (Submap& submap : submaps) {
    const auto belongs = [&](const LocalFrame& frame) {
      return frame.reference <= submap.keyframes.back().id;
    };
    std::ranges::copy_if(recovered_, std::back_inserter(submap.frames), belongs);
    if (std::erase_if(recovered_, belongs) > 0)
      std::ranges::stable_sort(submap.frames, {}, &LocalFrame::reference);
  }
  return submaps;
}

}  // namespace anyrig
