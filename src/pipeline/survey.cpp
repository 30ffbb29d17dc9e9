#include "pipeline/survey.hpp"

#include <tbb/task_arena.h>

#include "atlas/atlas.hpp"
#include "odometry/odometry.hpp"
#include "pipeline/numbering.hpp"

namespace anyrig {
namespace {

void pick_longest_piece(const Atlas& atlas, Survey& survey) {
  std::map<int, Trajectory> by_group;
  for (const Record& record : survey.records) {
    if (const auto* const submap = std::get_if<Submap>(&record)) atlas.add_poses(*submap, by_group);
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
  constexpr int kRecentKeyframes = 3;
  Atlas atlas;
  OdometryOptions options{.mounts = MountTracking::kOff};
  for (const Record& record : earlier) {
    atlas.apply(record);
    skip_numbers(record, options.numbering);
  }
  Survey result{cameras};
  const auto keep = [&](auto record) { atlas.apply(result.records.emplace_back(std::move(record))); };
  keep(RunStart{cameras.rig, cameras.trust, cameras.clock_offsets_s});

  Odometry odometry(cameras.rig, options);
  int keyframes = 0;
  while (!result.cut_short) {
    std::optional<Image> image = next_image();
    if (!image) break;
    const auto estimate = tbb::this_task_arena::isolate([&] { return odometry.add(std::move(*image)); });
    if (!estimate || !estimate->is_keyframe) continue;
    for (Submap& submap : odometry.take_submaps()) keep(std::move(submap));
    const Submap recent = odometry.recent_keyframes(kRecentKeyframes);
    for (Record& record : atlas.locate(recent)) result.records.push_back(std::move(record));
    odometry.offer(recent.piece, atlas.landmarks_near(recent));
    result.cut_short = ++keyframes == max_keyframes;
  }
  odometry.finish();
  for (Submap& submap : odometry.take_submaps()) keep(std::move(submap));

  keep(atlas.conclude(/*refine=*/keyframes > 0));
  result.cameras.follow(atlas.solution());
  result.cameras.inherit_sigmas(cameras);
  pick_longest_piece(atlas, result);
  return result;
}

}  // namespace anyrig
