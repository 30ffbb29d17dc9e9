#include "fleet/record_check.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

#include "dense/depth_map.hpp"
#include "geometry/error.hpp"

namespace anyrig::fleet {
namespace {

// Far beyond any real length, speed, weight or ratio, and far from where products of them overflow.
constexpr double kHuge = 1e9;
constexpr double kMaxWeightPerPx = 1e4;

void require(bool condition, const char* problem) {
  if (!condition) throw Error(problem);
}

bool is_ratio(double value) { return value > 1 / kHuge && value < kHuge; }
bool is_bounded(double value) { return std::abs(value) < kHuge; }

void check_pose(const SE3& pose) { require(is_bounded(pose.translation().norm()), "a pose is out of range"); }

void check_pose(const Similarity& pose) {
  check_pose(pose.rigid);
  require(is_ratio(pose.scale), "a scale is out of range");
}

void check_rig(const Rig& rig, std::size_t camera_count) {
  require(rig.size() == camera_count, "a rig has not as many cameras as its run");
  for (const auto& [lens, rig_from_cam] : rig) {
    check_pose(rig_from_cam);
    const Intrinsics& in = lens.intrinsics();
    require(std::min(in.fx, in.fy) >= 1 && is_bounded(in.fx + in.fy) && is_bounded(in.cx) &&
                is_bounded(in.cy) && std::ranges::all_of(in.coefficients, is_bounded),
            "a lens is out of range");
  }
}

void check_frame(const Frame& frame, const Rig& rig) {
  check_pose({frame.odom_from_rig, frame.units_per_m});
  require(is_bounded(frame.velocity.norm()), "a velocity is out of range");
  require(frame.views.size() <= kMaxCameras, "a frame has too many images");
  for (const View& view : frame.views) {
    check_pose(view.rig_from_cam);
    require(is_bounded(to_seconds(view.time_ns) - to_seconds(frame.time_ns)),
            "an image's time is out of range");
    const Lens& lens = rig[view.camera].lens;
    for (const auto& [landmark, pixel, whitening, inverse_range] : view.observations) {
      require(lens.contains(pixel.cast<double>(), -lens.width()) && is_ratio(whitening[0]) &&
                  is_ratio(whitening[2]) && whitening.norm() < kMaxWeightPerPx && is_bounded(inverse_range),
              "an observation is out of range");
    }
  }
}

void check_landmark(const Landmark& landmark) {
  const auto& [anchor, direction, inverse_distance] = landmark.point;
  require(is_bounded(anchor.norm()) && direction.norm() > 0.5 && is_bounded(inverse_distance) &&
              is_ratio(landmark.inverse_distance_sigma),
          "a landmark is out of range");
}

}  // namespace

void RecordCheck::check(const Record& record) const {
  require(open_runs_ > 0 || std::holds_alternative<RunStart>(record), "no run has started");
  std::visit([this](const auto& content) { check(content); }, record);
  Record copy = record;
  renumbering_.apply(copy, numbering_);
}

void RecordCheck::note(const Record& record) {
  if (const auto* const start = std::get_if<RunStart>(&record)) {
    camera_counts_.push_back(start->rig.size());
    open_runs_ = 1;
  } else if (const auto* const merge = std::get_if<Merge>(&record)) {
    open_runs_ = merge->runs;
  } else if (const auto* const submap = std::get_if<Submap>(&record)) {
    for (const Keyframe& keyframe : submap->keyframes) keyframes_.insert(keyframe.id);
  }
}

void RecordCheck::check(const RunStart& start) const {
  require(start.name.empty() || start.name == robot_, "a run has another robot's name");
  check_rig(start.rig, start.rig.size());
  require(std::ranges::all_of(start.clock_offsets_s, is_bounded), "a clock offset is out of range");
}

void RecordCheck::check(const Submap& submap) const {
  check_rig(submap.rig, camera_counts_.back());
  require(!submap.keyframes.empty() && submap.piece >= 0, "a submap has no keyframes, or no piece");
  std::unordered_set<KeyframeId> own;
  for (const Keyframe& keyframe : submap.keyframes) {
    require(!keyframes_.contains(keyframe.id) && own.insert(keyframe.id).second, "a keyframe comes twice");
    require(keyframe.scale_sigma >= 0, "a keyframe's scale has a negative sigma");
    check_frame(keyframe, submap.rig);
  }
  for (const LocalFrame& local : submap.frames) {
    require(own.contains(local.reference), "a frame follows a keyframe that its submap lacks");
    check_pose(local.reference_from_rig);
    check_frame(local.frame, submap.rig);
  }
  std::ranges::for_each(submap.landmarks, check_landmark);
}

// Its new keyframe may still be on its way.
void RecordCheck::check(const Loop& loop) const {
  check_known(loop.old_keyframe);
  check_pose(loop.old_from_new);
  const double size = loop.information.norm();
  require(is_ratio(std::sqrt(size)) &&
              (loop.information + 1e-9 * size * Mat7::Identity()).llt().info() == Eigen::Success,
          "a loop's information is impossible");
}

void RecordCheck::check(const Rejection& rejection) const { check_known(rejection.old_keyframe); }

void RecordCheck::check(const Solution& solution) const {
  require(solution.runs.size() == open_runs_, "a solution is for other runs");
  require(solution.points.empty(), "a solution has points, which are not sent");
  auto camera_count = camera_counts_.end() - open_runs_;
  for (const Solution::Run& run : solution.runs) {
    check_rig(run.rig, *camera_count++);
    for (const Solution::CameraChange& change : run.cameras) {
      check_pose(change.old_from_new_mount);
      require(is_bounded(change.clock_offset_s), "a clock offset is out of range");
    }
  }
  for (const auto& [keyframe, world_from_rig] : solution.poses) {
    check_known(keyframe);
    check_pose(world_from_rig);
  }
}

void RecordCheck::check(const SubmapDepth& depth) const {
  for (const DepthImage& image : depth.images) {
    check_known(image.keyframe);
    check_pose(image.rig_from_cam);
    anyrig::unpack(image);
  }
}

void RecordCheck::check(const Merge& merge) const {
  require(merge.runs <= std::ssize(camera_counts_), "it merges more runs than there are");
}

void RecordCheck::check_known(KeyframeId keyframe) const {
  require(keyframes_.contains(keyframe), "it names a keyframe that has not been sent");
}

}  // namespace anyrig::fleet
