#include "pipeline/slam.hpp"

#include <tbb/task_arena.h>

#include "pipeline/numbering.hpp"

namespace anyrig {
namespace {

constexpr int kRecentKeyframes = 3;

}  // namespace

Slam::Slam(const Rig& rig, const std::filesystem::path& map_path, const SlamOptions& options)
    : options_(options),
      store_(Store::create(map_path)),
      atlas_(options.atlas),
      odometry_(rig, open_map(rig)) {}

Slam::~Slam() {
  try {
    background_.wait();
  } catch (...) {  // NOLINT(bugprone-empty-catch): whoever abandons a run has no use for its last error
  }
}

OdometryOptions Slam::open_map(const Rig& rig) {
  OdometryOptions odometry{.track_mounts = options_.trust != CalibrationTrust::kFixed,
                           .describe_keyframes = !options_.odometry_only};
  if (options_.earlier_map) {
    Store::open(*options_.earlier_map).read([&](const Record& record) {
      keep(record);
      skip_numbers(record, odometry.numbering);
    });
  }
  keep(RunStart{rig, options_.trust, options_.clock_offsets_s});
  return odometry;
}

std::optional<SlamEstimate> Slam::add(Image image) {
  const std::optional<Estimate> estimate = tbb::this_task_arena::isolate([&] {
    const StageTimer timer(times_.odometry_s);
    return odometry_.add(std::move(image));
  });
  if (!estimate) return std::nullopt;
  keyframe_waiting_ |= estimate->is_keyframe;

  // A recording waits here, one frame after the keyframe, which makes its results repeat.
  if (!(options_.live && mapping_ && tbb::this_task_arena::max_concurrency() > 1)) {
    collect_feedback();
    if (std::exchange(keyframe_waiting_, false)) start_mapping();
  }
  return SlamEstimate{*estimate, feedback_.piece == estimate->piece ? feedback_.correction : std::nullopt};
}

Results Slam::finish() {
  collect_feedback();
  odometry_.finish();
  {
    const StageTimer timer(times_.mapping_s);
    for (Submap& submap : odometry_.take_submaps()) keep(std::move(submap));
  }
  Results results;
  {
    const StageTimer timer(times_.refinement_s);
    keep(atlas_.conclude(!options_.odometry_only));
    store_.seal();
    results = results_of(atlas_, store_);
  }
  results.times = times_;
  return results;
}

void Slam::keep(const Record& record) {
  store_.append(record);
  atlas_.apply(record);
}

void Slam::start_mapping() {
  const auto submaps = std::make_shared<std::vector<Submap>>(odometry_.take_submaps());
  mapping_ = true;
  background_.run(
      [this, submaps, recent = odometry_.recent_keyframes(options_.odometry_only ? 0 : kRecentKeyframes)] {
        const std::unique_ptr<std::atomic<bool>, void (*)(std::atomic<bool>*)> done(
            &mapping_, [](auto* flag) { *flag = false; });
        const StageTimer timer(times_.mapping_s);
        for (Submap& submap : *submaps) keep(std::move(submap));
        pending_ = {recent.piece};
        if (!recent.keyframes.empty()) {
          for (const Record& record : atlas_.locate(recent)) store_.append(record);
          pending_.landmarks = atlas_.landmarks_near(recent);
          pending_.lenses = atlas_.better_lenses();
        }
        pending_.correction = atlas_.correction(recent.piece);
        has_pending_ = true;
      });
}

void Slam::collect_feedback() {
  background_.wait();
  if (!std::exchange(has_pending_, false)) return;
  feedback_ = std::move(pending_);
  if (feedback_.lenses) odometry_.set_lenses(*feedback_.lenses);
  odometry_.offer(feedback_.piece, std::move(feedback_.landmarks));
}

}  // namespace anyrig
