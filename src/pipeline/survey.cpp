#include "pipeline/survey.hpp"

#include "pipeline/slam_loop.hpp"

namespace anyrig {
namespace {

void pick_longest_piece(const Atlas& atlas, Survey& survey) {
  std::map<int, Trajectory> by_group;
  for (const Record& record : survey.records) {
    if (const auto* const submap = std::get_if<Submap>(&record))
      atlas.poses_of_newest_run().add_poses(*submap, by_group);
  }
  for (auto& [group, trajectory] : by_group) {
    if (trajectory.size() <= survey.trajectory.size()) continue;
    survey.group = group;
    survey.trajectory = std::move(trajectory);
  }
}

}  // namespace

Survey survey(const CameraReport& cameras, const ImageSource& next_image, std::optional<int> max_keyframes,
              std::span<const Record> earlier) {
  Survey result{cameras};
  SlamLoop loop([&](const Record& record) { result.records.push_back(record); }, {}, Pace::kLockstep);
  for (const Record& record : earlier) loop.recall(record);
  loop.start({cameras.rig, cameras.trust, cameras.clock_offsets_s}, {.mounts = MountTracking::kOff});

  int keyframes = 0;
  while (!result.cut_short) {
    std::optional<Image> image = next_image();
    if (!image) break;
    const std::optional<SlamEstimate> estimate = loop.add(std::move(*image));
    if (estimate && estimate->odometry.is_keyframe) result.cut_short = ++keyframes == max_keyframes;
  }
  loop.conclude(/*refine=*/keyframes > 0);
  result.cameras.follow(loop.atlas().solution());
  result.cameras.inherit_sigmas(cameras);
  pick_longest_piece(loop.atlas(), result);
  return result;
}

}  // namespace anyrig
