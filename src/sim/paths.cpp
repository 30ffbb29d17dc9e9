#include "sim/paths.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>

#include "sim/worlds.hpp"

namespace anyrig::sim {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kSampleS = 0.05;

// The rate of change at the middle pose: translation, then rotation in that pose's frame.
Vec6 velocity_at(const Trajectory& path, std::size_t i) {
  const auto mean_velocity = [&](std::size_t from) {
    const SE3& a = path[from].world_from_rig;
    const SE3& b = path[from + 1].world_from_rig;
    Vec6 change;
    change << b.translation() - a.translation(), (a.so3().inverse() * b.so3()).log();
    return Vec6(change / to_seconds(path[from + 1].time_ns - path[from].time_ns));
  };
  const Vec6 before = mean_velocity(i == 0 ? 0 : i - 1);
  const Vec6 after = mean_velocity(std::min(i, path.size() - 2));
  Vec6 velocity = (before + after) / 2;
  for (const int part : {0, 3}) {
    // Fritsch and Carlson's limit: any faster, and the curve would overshoot a stop.
    const double limit = 3 * std::min(before.segment<3>(part).norm(), after.segment<3>(part).norm());
    const double speed = velocity.segment<3>(part).norm();
    if (speed > limit) velocity.segment<3>(part) *= limit / speed;
  }
  return velocity;
}

// A smooth signal within +-1 that never repeats.
double wobble(Random random, double time_s, double period_s) {
  double sum = 0;
  for (int i = 0; i < 3; ++i) {
    const double rate = 2 * kPi / (period_s * random.uniform(0.6, 1.6));
    sum += std::sin(rate * time_s + random.uniform(0, 2 * kPi)) / 3;
  }
  return sum;
}

Vec3 wobble3(const Random& random, double time_s, double period_s) {
  return {wobble(random.fork(0), time_s, period_s), wobble(random.fork(1), time_s, period_s),
          wobble(random.fork(2), time_s, period_s)};
}

SO3 facing(const Vec3& direction) {
  return SO3::rotY(std::atan2(direction.x(), direction.z())) *
         SO3::rotX(-std::atan2(direction.y(), std::hypot(direction.x(), direction.z())));
}

struct Gait {
  double speed_m_s;
  double rounding_m;  // how far ahead of a corner the turn is well under way
  double hills_m;
  double sway_m;
  double sway_rad;
};

constexpr Gait kCar{.speed_m_s = 10, .rounding_m = 7, .hills_m = 1.5, .sway_m = 0.015, .sway_rad = 0.006};
constexpr Gait kWalk{.speed_m_s = 1.5, .rounding_m = 1, .hills_m = 0, .sway_m = 0.03, .sway_rad = 0.03};

// The point at a distance along straight lines between corners, continued beyond the first and last.
Vec3 along(const std::vector<Vec3>& corners, double distance_m) {
  std::size_t i = 0;
  for (; i + 2 < corners.size() && distance_m > (corners[i + 1] - corners[i]).norm(); ++i) {
    distance_m -= (corners[i + 1] - corners[i]).norm();
  }
  return corners[i] + distance_m * (corners[i + 1] - corners[i]).normalized();
}

// Adds poses until the path is long enough or there are no more.
Trajectory travel(double length_m, const std::function<std::optional<SE3>(double)>& pose_at_time) {
  Trajectory path;
  for (double travelled_m = 0; path.empty() || travelled_m < length_m;) {
    const double time_s = static_cast<double>(path.size()) * kSampleS;
    const std::optional<SE3> pose = pose_at_time(time_s);
    if (!pose) break;
    if (!path.empty()) travelled_m += (pose->translation() - path.back().world_from_rig.translation()).norm();
    path.push_back({to_nanoseconds(time_s), *pose});
  }
  return path;
}

// Averaging a point that moves along the corners at constant speed both rounds the turns and slows for them.
Trajectory follow(const std::vector<Vec3>& corners, double length_m, const Gait& gait, const Random& random) {
  constexpr int kTaps = 60;
  double total_m = 0;
  for (std::size_t i = 1; i < corners.size(); ++i) total_m += (corners[i] - corners[i - 1]).norm();
  const auto position = [&](double distance_m) {
    Vec3 point = Vec3::Zero();
    for (int tap = -kTaps; tap <= kTaps; ++tap) {
      const double x = static_cast<double>(tap) / kTaps;
      point += (1 + std::cos(kPi * x)) / (2 * kTaps) * along(corners, distance_m + 2 * gait.rounding_m * x);
    }
    // Height depends on place alone, so that a second pass agrees with the first.
    point.y() =
        gait.hills_m * (wobble(random.fork(0), point.x(), 300) + wobble(random.fork(1), point.z(), 300));
    return point;
  };
  return travel(length_m, [&](double time_s) -> std::optional<SE3> {
    const double distance_m = gait.speed_m_s * time_s;
    if (distance_m > total_m) return std::nullopt;
    const double step_m = gait.rounding_m / 10;
    const SO3 heading = facing(position(distance_m + step_m) - position(distance_m - step_m));
    return SE3(heading * SO3::exp(gait.sway_rad * wobble3(random.fork(2), time_s, 1.7)),
               position(distance_m) + gait.sway_m * wobble3(random.fork(3), time_s, 1.3));
  });
}

}  // namespace

TimeNs to_nanoseconds(double duration_s) { return std::llround(duration_s * 1e9); }

SE3 pose_at(const Trajectory& path, TimeNs time_ns) {
  const auto next = std::ranges::upper_bound(path, time_ns, {}, &TimedPose::time_ns);
  if (next == path.begin()) return path.front().world_from_rig;
  if (next == path.end()) return path.back().world_from_rig;
  const auto i = static_cast<std::size_t>(next - path.begin()) - 1;
  const SE3& from = path[i].world_from_rig;
  const SE3& to = next->world_from_rig;
  const double span_s = to_seconds(next->time_ns - path[i].time_ns);
  const double t = to_seconds(time_ns - path[i].time_ns) / span_s;

  // A cubic Hermite curve, for the rotation in the tangent space at its start.
  const Vec6 bend = span_s * t * (1 - t) * ((1 - t) * velocity_at(path, i) - t * velocity_at(path, i + 1));
  const double blend = t * t * (3 - 2 * t);
  return {from.so3() * SO3::exp(blend * (from.so3().inverse() * to.so3()).log() + bend.tail<3>()),
          from.translation() + blend * (to.translation() - from.translation()) + bend.head<3>()};
}

Trajectory make_path(double duration_s, const std::function<SE3(double)>& world_from_rig) {
  const int steps = std::max(1, static_cast<int>(std::ceil(duration_s / kSampleS - 1e-9)));
  Trajectory path;
  for (int i = 0; i <= steps; ++i) {
    const double time_s = duration_s * i / steps;
    path.push_back({to_nanoseconds(time_s), world_from_rig(time_s)});
  }
  return path;
}

Trajectory drive_path(double length_m, std::uint64_t seed) {
  Random random(seed);
  std::vector<Vec3> corners{Vec3::Zero(), Vec3(0, 0, random.uniform(28, 40))};
  double heading_rad = 0;
  for (double total_m = 0; total_m < 1.2 * length_m;) {
    // Never heading backwards keeps the drive off its own track.
    double turn_rad = random.sign() * random.uniform(0.9, kPi / 2);
    if (std::abs(heading_rad + turn_rad) > kPi / 2) turn_rad = -turn_rad;
    heading_rad += turn_rad;
    const double straight_m = random.uniform(50, 130);
    corners.emplace_back(corners.back() + SO3::rotY(heading_rad) * Vec3(0, 0, straight_m));
    total_m += straight_m;
  }
  return follow(corners, length_m, kCar, random);
}

Trajectory loop_path(double length_m, std::uint64_t seed) {
  Random random(seed);
  const double corner_cuts_m = 4 * 0.7 * kCar.rounding_m;
  const double half_lap_m = (length_m * 6 / 7 + corner_cuts_m) / 2;
  const double depth_m = half_lap_m * random.uniform(0.5, 0.6);
  const double width_m = (half_lap_m - depth_m) * random.sign();
  std::vector<Vec3> corners{Vec3::Zero()};
  for (const double lane_m : {0.0, 0.5}) {
    const Vec3 far(width_m, 0, 0.7 * depth_m);
    const Vec3 near(0.5, 0, -0.3 * depth_m);
    corners.insert(corners.end(), {{lane_m, 0, far.z()}, far, {far.x(), 0, near.z()}, near});
  }
  return follow(corners, length_m, kCar, random);
}

Trajectory room_path(double length_m, std::uint64_t seed) {
  constexpr double kLapS = 20;
  const Random random(seed);
  return travel(length_m, [&](double time_s) {
    const double angle_rad = 2 * kPi * time_s / kLapS;
    const Vec3 position = Vec3(2 - 2 * std::cos(angle_rad), 0, 1.5 * std::sin(angle_rad)) +
                          0.15 * wobble3(random.fork(0), time_s, 9) +
                          0.01 * wobble3(random.fork(1), time_s, 1);
    const Vec3 glance =
        0.15 * wobble3(random.fork(2), time_s, 6) + 0.015 * wobble3(random.fork(3), time_s, 1);
    // Looking a little outwards and down, at the furniture.
    return SE3(SO3::rotY(angle_rad - 0.5) * SO3::rotX(-0.15) * SO3::exp(glance), position);
  });
}

Trajectory corridors_path(double length_m, std::uint64_t seed) {
  return follow(corridor_corners(), length_m, kWalk, Random(seed));
}

}  // namespace anyrig::sim
