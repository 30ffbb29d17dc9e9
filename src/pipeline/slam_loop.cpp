#include "pipeline/slam_loop.hpp"

#include <tbb/task_arena.h>

#include "pipeline/numbering.hpp"

namespace anyrig {

SlamLoop::SlamLoop(RecordSink sink, const AtlasOptions& options, Pace pace)
    : sink_(std::move(sink)), pace_(pace), atlas_(options) {}

SlamLoop::~SlamLoop() noexcept { background_.wait(); }

void SlamLoop::recall(const Record& record) {
  atlas_.apply(record);
  skip_numbers(record, numbering_);
}

void SlamLoop::start(const RunStart& run, OdometryOptions options, const OdometryFactory& make_odometry) {
  constexpr int kRecentKeyframes = 3;
  recent_count_ = options.describe_keyframes ? kRecentKeyframes : 0;
  options.numbering = numbering_;
  keep(run);
  odometry_ = make_odometry(run.rig, options);
}

template <typename Step>
std::optional<SlamEstimate> SlamLoop::advance(const Step& step) {
  const std::optional<Estimate> estimate = tbb::this_task_arena::isolate([&] {
    const StageTimer timer(times_.odometry_s);
    return step();
  });
  if (!estimate) return std::nullopt;
  keyframe_waiting_ |= estimate->is_keyframe;

  const bool is_mapping =
      pending_.valid() && pending_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
  if (!(pace_ == Pace::kLive && is_mapping && tbb::this_task_arena::max_concurrency() > 1)) {
    collect_feedback();
    if (std::exchange(keyframe_waiting_, false)) start_mapping();
  }
  if (pace_ == Pace::kLockstep) collect_feedback();
  return SlamEstimate{*estimate, feedback_.piece == estimate->piece ? feedback_.correction : std::nullopt};
}

std::optional<SlamEstimate> SlamLoop::add(Image image) {
  return advance([&] { return odometry_->add(std::move(image)); });
}

void SlamLoop::conclude(bool refine) {
  while (advance([&] { return odometry_->catch_up(); })) {
  }
  collect_feedback();
  odometry_->finish();
  map(take_records(), {});
  const StageTimer timer(times_.refinement_s);
  keep(atlas_.conclude(refine));
}

void SlamLoop::keep(const Record& record) {
  sink_(record);
  atlas_.apply(record);
}

std::vector<Record> SlamLoop::take_records() {
  std::vector<Record> records;
  for (Submap& submap : odometry_->take_submaps()) records.emplace_back(std::move(submap));
  for (Loop& bridge : odometry_->take_bridges()) records.emplace_back(std::move(bridge));
  return records;
}

void SlamLoop::start_mapping() {
  const auto task = std::make_shared<std::packaged_task<Feedback()>>(
      [this, records = take_records(), recent = odometry_->recent_keyframes(recent_count_)] {
        return map(records, recent);
      });
  pending_ = task->get_future();
  background_.run([task] { (*task)(); });
}

SlamLoop::Feedback SlamLoop::map(const std::vector<Record>& records, const Submap& recent) {
  const StageTimer timer(times_.mapping_s);
  for (const Record& record : records) keep(record);
  if (recent.keyframes.empty()) return {recent.piece, atlas_.correction(recent.piece)};
  for (const Record& record : atlas_.locate(recent)) sink_(record);
  return {recent.piece, atlas_.correction(recent.piece), atlas_.landmarks_near(recent),
          atlas_.better_lenses()};
}

void SlamLoop::collect_feedback() {
  if (!pending_.valid()) return;
  background_.wait();
  feedback_ = pending_.get();
  if (feedback_.lenses) odometry_->set_lenses(*feedback_.lenses);
  odometry_->offer(feedback_.piece, std::move(feedback_.landmarks));
}

}  // namespace anyrig
