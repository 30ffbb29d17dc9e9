#include "sim/traffic.hpp"

#include <cmath>

#include "sim/materials.hpp"
#include "sim/worlds.hpp"

namespace anyrig::sim {
namespace {

constexpr double kInSightS = 8;  // before and after it meets the rig

struct Sizes {
  double ground_m;  // below the camera
  Point passer;
  double lane_m;
  double passer_m_s;
  Point lorry;  // its length lies along x
  double lorry_ahead_m;
};

Sizes sizes_in(World world) {
  if (world == World::kStreets) return {kRoadBelowCameraM, {1.7, 1.5, 4.2}, 2.3, 4, {12, 3.6, 2.5}, 7};
  return {kFloorBelowCameraM, {0.45, 1.75, 0.3}, 0.9, 0.5, {2, 1.9, 0.4}, 1.2};
}

}  // namespace

Mesh traffic_at(double time_s, const Trajectory& path, const SimulationOptions& options,
                const Random& random) {
  const Sizes sizes = sizes_in(options.world);
  // A box on the ground under the rig, facing the same way.
  const auto at_rig = [&](double when_s, const Point& size) {
    const SE3 pose = pose_at(path, path.front().time_ns + to_nanoseconds(when_s));
    const Vec3 forward = pose.so3() * Vec3::UnitZ();
    return Box{pose.translation() + Point(0, sizes.ground_m, 0), std::atan2(forward.x(), forward.z()), size};
  };
  const Point camera = at_rig(time_s, Point::Zero()).base - Point(0, sizes.ground_m, 0);
  Mesh mesh;
  const auto add = [&](Box box, const Point& shift, Random look) {
    box.base = box.to_scene(shift);
    if (box.distance_to(camera) < sizes.lane_m / 3) return;
    mesh.add_box(box, patchwork(look, box.size.y(), 120), look);
  };

  // Passers retrace the rig's path in the next lane, towards it or ahead of it.
  if (options.traffic_per_s > 0) {
    const auto first = static_cast<int>(std::ceil((time_s - kInSightS) * options.traffic_per_s));
    for (int i = first; i < (time_s + kInSightS) * options.traffic_per_s; ++i) {
      Random passer = random.fork(i);
      const double meeting_s = i / options.traffic_per_s;
      const double since_s = time_s - meeting_s;
      const double direction = passer.sign();
      add(at_rig(meeting_s + direction * since_s, sizes.passer),
          {direction * sizes.lane_m, 0, direction * since_s * sizes.passer_m_s}, passer);
    }
  }

  // A lorry crosses where it will be gone by the time the rig gets there.
  for (const double crossing_s : options.lorries_s) {
    constexpr double kClearsInS = 1;
    const double since_s = time_s - crossing_s;
    if (std::abs(since_s) > kInSightS) continue;
    add(at_rig(crossing_s + kClearsInS, sizes.lorry), {since_s * sizes.lorry.x() / 2, 0, sizes.lorry_ahead_m},
        random.fork(to_nanoseconds(crossing_s)).fork(0));
  }
  return mesh;
}

}  // namespace anyrig::sim
