#include "pipeline/slam.hpp"

#include <tbb/task_arena.h>

#include "pipeline/numbering.hpp"

namespace anyrig {
namespace {

constexpr int kRecentKeyframes = 3;

}  // namespace

Slam::Slam(const Rig& rig, const std::filesystem::path& map_path, const SlamOptions& options)
    : options_(options),
      run_{rig, options.trust, options.clock_offsets_s, options.source, options.unit_is_spacing},
      store_(Store::create(map_path)),
      atlas_(options.atlas),
      odometry_(rig, open_map()) {}

Slam::~Slam() { background_.wait(); }

OdometryOptions Slam::open_map() {
  OdometryOptions odometry{.describe_keyframes = !options_.odometry_only};
  if (!options_.odometry_only) odometry.mounts = MountTracking::kAll;
  if (options_.trust == CalibrationTrust::kFixed) odometry.mounts = MountTracking::kOff;
  if (options_.earlier_map) {
    Store::open(*options_.earlier_map).read([&](const Record& record) {
      keep(record);
      skip_numbers(record, odometry.numbering);
    });
  }
  keep(run_);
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
  const bool is_mapping =
      pending_.valid() && pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  if (!(options_.live && is_mapping && tbb::this_task_arena::max_concurrency() > 1)) {
    collect_feedback();
    if (std::exchange(keyframe_waiting_, false)) start_mapping();
  }
  return SlamEstimate{*estimate, feedback_.piece == estimate->piece ? feedback_.correction : std::nullopt};
}

Results Slam::finish(const std::optional<DenseOptions>& dense) {
  collect_feedback();
  odometry_.finish();
  map(odometry_.take_submaps(), {});
  Results results;
  {
    const StageTimer timer(times_.refinement_s);
    keep(atlas_.conclude(!options_.odometry_only));
  }
  {
    const StageTimer timer(dense ? times_.dense_s : times_.refinement_s);
    if (dense) map_depth(atlas_, store_, *dense, [&](SubmapDepth depth) { keep(std::move(depth)); });
    store_.seal();
    results = results_of(atlas_, store_, dense ? dense->proceed : DenseProgress());
  }
  results.times = times_;
  return results;
}

void Slam::keep(const Record& record) {
  store_.append(record);
  atlas_.apply(record);
}

void Slam::start_mapping() {
  const auto task = std::make_shared<std::packaged_task<Feedback()>>(
      [this, submaps = odometry_.take_submaps(),
       recent = odometry_.recent_keyframes(options_.odometry_only ? 0 : kRecentKeyframes)]() mutable {
        return map(std::move(submaps), recent);
      });
  pending_ = task->get_future();
  background_.run([task] { (*task)(); });
}

Slam::Feedback Slam::map(std::vector<Submap> submaps, const Submap& recent) {
  const StageTimer timer(times_.mapping_s);
  for (Submap& submap : submaps) keep(std::move(submap));
  if (recent.keyframes.empty()) return {recent.piece, atlas_.correction(recent.piece)};
  for (const Record& record : atlas_.locate(recent)) store_.append(record);
  return {recent.piece, atlas_.correction(recent.piece), atlas_.landmarks_near(recent),
          atlas_.better_lenses()};
}

void Slam::collect_feedback() {
  if (!pending_.valid()) return;
  background_.wait();
  feedback_ = pending_.get();
  if (feedback_.lenses) odometry_.set_lenses(*feedback_.lenses);
  odometry_.offer(feedback_.piece, std::move(feedback_.landmarks));
}

}  // namespace anyrig
