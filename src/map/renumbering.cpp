#include "map/renumbering.hpp"

#include <limits>

#include "geometry/error.hpp"

namespace anyrig {

template <typename Number>
void Renumbering::Table::translate(Number& number, Number& next) {
  // An odometry skips a few numbers, but a false one must not claim memory.
  constexpr std::size_t kSlack = 1 << 20;
  const auto index = static_cast<std::uint32_t>(number);
  if (index > kSlack + 16 * ++uses_)
    throw Error("a number is far beyond those before it; the map is damaged");
  while (numbers_.size() <= index) {
    if (next == std::numeric_limits<Number>::max())
      throw Error("the maps are too large to join; merge fewer");
    numbers_.push_back(next++);
  }
  number = static_cast<Number>(numbers_[index]);
}

void Renumbering::apply(Record& record, Numbering& next) {
  const auto keyframe = [&](KeyframeId& id) { keyframes_.translate(id, next.keyframe); };
  const auto landmark = [&](LandmarkId& id) { landmarks_.translate(id, next.landmark); };
  const auto observations = [&](Frame& frame) {
    for (View& view : frame.views) {
      for (Observation& observation : view.observations) landmark(observation.landmark);
    }
  };
  if (auto* const submap = std::get_if<Submap>(&record)) {
    pieces_.translate(submap->piece, next.piece);
    for (Keyframe& frame : submap->keyframes) keyframe(frame.id), observations(frame);
    for (LocalFrame& local : submap->frames) keyframe(local.reference), observations(local.frame);
    for (Landmark& point : submap->landmarks) landmark(point.id);
  } else if (auto* const loop = std::get_if<Loop>(&record)) {
    keyframe(loop->old_keyframe), keyframe(loop->new_keyframe);
    for (auto& [old, recent] : loop->same_landmarks) landmark(old), landmark(recent);
  } else if (auto* const rejection = std::get_if<Rejection>(&record)) {
    keyframe(rejection->old_keyframe), keyframe(rejection->new_keyframe);
  } else if (auto* const solution = std::get_if<Solution>(&record)) {
    for (Solution::Pose& pose : solution->poses) keyframe(pose.keyframe);
    for (Solution::Point& point : solution->points) landmark(point.landmark);
  } else if (auto* const depth = std::get_if<SubmapDepth>(&record)) {
    for (DepthImage& image : depth->images) keyframe(image.keyframe);
  }
}

}  // namespace anyrig
