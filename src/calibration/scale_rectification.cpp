#include "calibration/scale_rectification.hpp"

#include <algorithm>

namespace anyrig {

std::optional<SE3> interpolate(std::span<const TimedPose> trajectory, TimeNs time_ns) {
  const auto after = std::ranges::lower_bound(trajectory, time_ns, {}, &TimedPose::time_ns);
  if (after == trajectory.end()) return std::nullopt;
  if (after->time_ns == time_ns) return after->world_from_rig;
  if (after == trajectory.begin()) return std::nullopt;
  const TimedPose& before = after[-1];
  const double share = to_seconds(time_ns - before.time_ns) / to_seconds(after->time_ns - before.time_ns);
  return before.world_from_rig *
         SE3::exp(share * (before.world_from_rig.inverse() * after->world_from_rig).log());
}

std::vector<SE3> mountings_of(std::span<const TimedPose> primary, std::span<const TimedPose> assistant) {
  std::vector<SE3> mountings;
  for (const auto& [time_ns, world_from_primary] : primary) {
    if (const auto world_from_assistant = interpolate(assistant, time_ns))
      mountings.push_back(world_from_primary.inverse() * *world_from_assistant);
  }
  return mountings;
}

std::optional<double> rectifying_scale(std::span<const SE3> mountings, double spacing) {
  double sum = 0;
  for (const SE3& mounting : mountings) sum += mounting.translation().norm();
  if (!(sum > 1e-9 * spacing)) return std::nullopt;
  return spacing * static_cast<double>(mountings.size()) / sum;
}

}  // namespace anyrig
