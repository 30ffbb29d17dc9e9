#include "map/submap.hpp"

#include <algorithm>

namespace anyrig {

const Landmark* Submap::find(LandmarkId id) const {
  const auto found = std::ranges::lower_bound(landmarks, id, {}, &Landmark::id);
  return found != landmarks.end() && found->id == id ? &*found : nullptr;
}

std::vector<LandmarkId> observed_landmarks(std::span<const Keyframe> keyframes) {
  std::vector<LandmarkId> ids;
  for (const Keyframe& keyframe : keyframes) {
    for (const View& view : keyframe.views) {
      for (const Observation& observation : view.observations) ids.push_back(observation.landmark);
    }
  }
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

}  // namespace anyrig
