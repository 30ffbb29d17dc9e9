#include "dense/depth_mapper.hpp"

#include <algorithm>
#include <cmath>

#include <opencv2/core.hpp>
#include <tbb/parallel_for.h>

#include "dense/cross_check.hpp"
#include "dense/stereo.hpp"

namespace anyrig {
namespace {

constexpr KeyframeId kNearKeyframes = 5;

// The second camera of a stereo pair would only repeat the first one's depth.
bool is_covered(const Shot& shot, Shots nearby) {
  constexpr double kMostOfIt = 0.7;
  return std::ranges::any_of(nearby, [&](const Shot* other) {
    return other->keyframe == shot.keyframe && other->camera < shot.camera &&
           (shot.guides.empty() || other->share_seen_of(shot) > kMostOfIt);
  });
}

// A depth camera and a network know nothing of masks.
void forget_hidden(DepthMap& depth, const Picture& picture) {
  for (int y = 0; y < depth.confidences.rows; ++y) {
    for (int x = 0; x < depth.confidences.cols; ++x) {
      if (!std::isnan(picture.grey(y, x))) continue;
      depth.confidences(y, x) = 0;
      depth.inverse_range(y, x) = 0;
    }
  }
}

}  // namespace

DepthMap measured_or_matched_depth(const Shot& shot, Shots nearby) {
  DepthMap found = shot.measured.inverse_range.empty() ? match_depth(shot, nearby) : shot.measured;
  if (shot.predicted.confidences.empty()) return found;
  DepthMap filled = shot.predicted;
  if (found.confidences.empty()) return filled;
  filled.inverse_range = filled.inverse_range.clone();
  filled.confidences = filled.confidences.clone();
  found.inverse_range.copyTo(filled.inverse_range, found.confidences);
  found.confidences.copyTo(filled.confidences, found.confidences);
  return filled;
}

void DepthMapper::add(std::vector<Shot> shots) {
  std::vector<Slot>& newest = submaps_.emplace_back();
  for (Shot& shot : shots) newest.push_back({std::move(shot)});
  estimate(submaps_[2]);
  if (SubmapDepth depth = check(submaps_[1]); !depth.images.empty()) keep_(std::move(depth));
  submaps_.pop_front();
}

void DepthMapper::finish() {
  add({});
  add({});
}

std::vector<const DepthMapper::Slot*> DepthMapper::slots_near(const Shot& shot) const {
  std::vector<const Slot*> near;
  for (const std::vector<Slot>& submap : submaps_) {
    for (const Slot& slot : submap) {
      const auto [earlier, later] = std::minmax(slot.shot.keyframe, shot.keyframe);
      if (slot.shot.group == shot.group && later - earlier <= kNearKeyframes) near.push_back(&slot);
    }
  }
  return near;
}

void DepthMapper::estimate(std::vector<Slot>& submap) const {
  tbb::parallel_for(std::size_t{0}, submap.size(), [&](std::size_t i) {
    auto& [shot, depth] = submap[i];
    std::vector<const Shot*> nearby;
    for (const Slot* const slot : slots_near(shot)) nearby.push_back(&slot->shot);
    if (!is_covered(shot, nearby)) depth = source_(shot, nearby);
  });
}

SubmapDepth DepthMapper::check(const std::vector<Slot>& submap) const {
  std::vector<DepthImage> images(submap.size());
  tbb::parallel_for(std::size_t{0}, submap.size(), [&](std::size_t i) {
    const auto& [shot, depth] = submap[i];
    if (depth.confidences.empty()) return;
    std::vector<OtherDepth> others;
    for (const Slot* const slot : slots_near(shot)) {
      if (slot->shot.keyframe != shot.keyframe && !slot->depth.confidences.empty())
        others.push_back({&slot->depth, slot->shot.from(shot)});
    }
    DepthMap checked = cross_check(depth, others);
    forget_hidden(checked, shot.coarse);
    if (cv::countNonZero(checked.confidences) == 0) return;
    checked.bgr = shot.bgr;
    images[i] = {shot.keyframe, shot.keyframe_from_world * shot.world_from_cam, checked.grid,
                 pack(checked, shot.keyframe_from_world.scale)};
  });
  std::erase_if(images, [](const DepthImage& image) { return image.cells.empty(); });
  return {std::move(images)};
}

}  // namespace anyrig
