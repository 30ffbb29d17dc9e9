#include "report/page_data.hpp"

#include <algorithm>

#include <Eigen/Geometry>
#include <nlohmann/json.hpp>

namespace anyrig {
namespace {

using Json = nlohmann::ordered_json;

// Each is for the whole page. Together they come to 7 MB.
constexpr std::size_t kMaxWorlds = 100;
constexpr std::size_t kMaxPoints = 200'000;
constexpr std::size_t kMaxPoses = 30'000;
constexpr std::size_t kMaxLoops = 5'000;
constexpr std::size_t kMaxMountSamples = 20'000;
constexpr std::size_t kMaxTimelineCells = 10'000;

// Cameras are seldom rolled, so up is square to their x axes. On a straight path that leaves a choice, which
// their own mean up makes.
Mat3 find_level_from_world(std::span<const TimedPose> poses, std::size_t stride) {
  constexpr double kPriorWeight = 0.003;
  Mat3 spread = Mat3::Zero();
  Vec3 mean_up = Vec3::Zero();
  for (std::size_t i = 0; i < poses.size(); i += stride) {
    const Mat3 axes = poses[i].world_from_rig.rotationMatrix();
    spread += axes.col(0) * axes.col(0).transpose() + kPriorWeight * Mat3::Identity();
    mean_up -= axes.col(1);
  }
  const Vec3 up = mean_up.isZero() ? Vec3(-Vec3::UnitY()) : Vec3(spread.inverse() * mean_up);
  const Mat3 z_up_from_camera{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}};
  return Eigen::Quaterniond::FromTwoVectors(z_up_from_camera * up, Vec3::UnitZ()) * z_up_from_camera;
}

std::size_t frame_index(const Report::Robot& robot, TimeNs time_ns) {
  return std::ranges::lower_bound(robot.frame_times_ns, time_ns) - robot.frame_times_ns.begin();
}

double seconds_into(const Report::Robot& robot, TimeNs time_ns) {
  return robot.frame_times_ns.empty() ? 0 : to_seconds(time_ns - robot.frame_times_ns.front());
}

class PageData {
 public:
  PageData(const Report& report, NumberTable& numbers) : report_(report), numbers_(numbers) {
    for (const Report::World& world : drawn_worlds()) {
      points_ += world.cloud.size();
      loops_ += world.loops.size();
      for (const Report::Path& path : world.paths) poses_ += path.poses.size();
    }
    for (const Report::Robot& robot : report.robots) {
      frames_ += robot.frame_times_ns.size();
      for (const CalibrationLog::History& mount : robot.mounts) samples_ += mount.samples.size();
    }
  }

  Json json() {
    Json robots = Json::array();
    for (int robot = 0; robot < std::ssize(report_.robots); ++robot) robots.push_back(robot_json(robot));
    Json worlds = Json::array();
    for (const Report::World& world : drawn_worlds()) worlds.push_back(world_json(world));
    return {{"title", report_.title}, {"robots", robots}, {"worlds", worlds}};
  }

 private:
  static std::size_t stride(std::size_t total, std::size_t budget) { return total / budget + 1; }

  std::span<const Report::World> drawn_worlds() const {
    return std::span(report_.worlds).first(std::min(report_.worlds.size(), kMaxWorlds));
  }

  // Makes a table with one row for each `step` items, so that a row can speak for those that are left out.
  template <typename Items, typename AddRow>
  Json table(const Items& items, std::size_t step, const AddRow& add_row) {
    const std::size_t begin = numbers_.size();
    for (std::size_t i = 0; i < items.size(); i += step)
      add_row(std::span(items).subspan(i, std::min(step, items.size() - i)));
    return Json::array({begin, numbers_.size()});
  }

  Json robot_json(int index) {
    const Report::Robot& robot = report_.robots[index];
    Json mounts = Json::array();
    for (const CalibrationLog::History& mount : robot.mounts) mounts.push_back(mount_table(robot, mount));
    const Json rig = table(robot.rig, 1, [&](auto cameras) {
      add_pose(cameras[0].rig_from_cam.translation(), cameras[0].rig_from_cam.unit_quaternion());
    });
    return {{"name", robot.name}, {"rig", rig}, {"timeline", timeline_table(index)}, {"mounts", mounts}};
  }

  // The world that each frame is in, or -1. However short a loss is, it shows.
  Json timeline_table(int index) {
    struct Cell {
      TimeNs time_ns;
      int world = -1;
    };
    const Report::Robot& robot = report_.robots[index];
    std::vector<Cell> cells;
    cells.reserve(robot.frame_times_ns.size());
    for (const TimeNs time_ns : robot.frame_times_ns) cells.push_back({time_ns});
    for (int world = 0; world < std::ssize(report_.worlds); ++world) {
      for (const Report::Path& path : report_.worlds[world].paths) {
        if (path.robot != index) continue;
        for (const TimedPose& pose : path.poses) {
          const std::size_t frame = frame_index(robot, pose.time_ns);
          if (frame < cells.size()) cells[frame].world = world;
        }
      }
    }
    return table(cells, stride(frames_, kMaxTimelineCells), [&](auto group) {
      const double world = std::ranges::min(group, {}, &Cell::world).world;
      numbers_.add({seconds_into(robot, group.back().time_ns), world});
    });
  }

  Json mount_table(const Report::Robot& robot, const CalibrationLog::History& mount) {
    return table(mount.samples, stride(samples_, kMaxMountSamples), [&](auto group) {
      const auto moved = std::ranges::find(group, MountState::kMoved, &CalibrationLog::Sample::state);
      const CalibrationLog::Sample& sample = moved != group.end() ? *moved : group.back();
      const Vec3 turn = sample.rotation / kDegree;
      const Vec3 sigma = sample.sigma / kDegree;
      numbers_.add({seconds_into(robot, sample.time_ns), static_cast<double>(sample.state), turn.x(),
                    turn.y(), turn.z(), sigma.x(), sigma.y(), sigma.z()});
    });
  }

  Json world_json(const Report::World& world) {
    const Mat3 level = find_level_from_world(world.paths.front().poses, stride(poses_, kMaxPoses));
    Json trajectories = Json::array();
    for (const Report::Path& path : world.paths) {
      trajectories.push_back(
          {{"robot", path.robot}, {"frames", path.poses.size()}, {"poses", pose_table(path, level)}});
    }
    const Json loops = table(world.loops, stride(loops_, kMaxLoops), [&](auto group) {
      for (const Vec3& end : group[0]) add_position(level * end);
    });
    const Json cloud = table(world.cloud, stride(points_, kMaxPoints), [&](auto group) {
      // A fixed pick would beat against the rows of a depth image.
      const ColouredPoint& point = group[(numbers_.size() * 2654435761U >> 16) % group.size()];
      add_position(level * point.position.cast<double>());
      numbers_.add({point.rgb[0] + 256.0 * point.rgb[1] + 65536.0 * point.rgb[2]});
    });
    return {
        {"trajectories", trajectories}, {"loops", loops}, {"cloud", cloud}, {"points", world.cloud.size()}};
  }

  // Each pose says whether frames are missing between the one before and itself.
  Json pose_table(const Report::Path& path, const Mat3& level) {
    const Report::Robot& robot = report_.robots[path.robot];
    const Eigen::Quaterniond turn(level);
    std::size_t next_frame = frame_index(robot, path.poses.front().time_ns);
    return table(path.poses, stride(poses_, kMaxPoses), [&](auto group) {
      const TimedPose& pose = group.back();
      const std::size_t frame = frame_index(robot, pose.time_ns);
      add_pose(level * pose.world_from_rig.translation(), turn * pose.world_from_rig.unit_quaternion());
      numbers_.add({seconds_into(robot, pose.time_ns), frame >= next_frame + group.size() ? 1.0 : 0.0});
      next_frame = frame + 1;
    });
  }

  void add_position(const Vec3& position) { numbers_.add({position.x(), position.y(), position.z()}); }

  void add_pose(const Vec3& position, const Eigen::Quaterniond& turn) {
    add_position(position);
    numbers_.add({turn.x(), turn.y(), turn.z(), turn.w()});
  }

  const Report& report_;
  NumberTable& numbers_;
  // Totals, before thinning.
  std::size_t points_ = 0, poses_ = 0, loops_ = 0, frames_ = 0, samples_ = 0;
};

}  // namespace

Json page_data(const Report& report, NumberTable& numbers) { return PageData(report, numbers).json(); }

}  // namespace anyrig
