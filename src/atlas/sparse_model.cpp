#include "atlas/sparse_model.hpp"

#include "atlas/atlas.hpp"

namespace anyrig {
namespace {

constexpr double kMaxRelativeSigma = 0.05;

// Returns each landmark's point, or -1.
std::vector<int> add_points(const Map& map, int group, SparseModel& model) {
  std::vector<int> points;
  for (const MapLandmark& landmark : map.landmarks) {
    const auto [point, sigma] = map.in_world(landmark);
    const double rho = point.inverse_distance;
    const bool is_kept = map.group_of(landmark.host) == group && sigma < kMaxRelativeSigma * rho;
    points.push_back(is_kept ? static_cast<int>(model.points.size()) : -1);
    if (is_kept) model.points.push_back({point.position(), sigma / (rho * rho), landmark.rgb});
  }
  return points;
}

}  // namespace

void SparseModel::transform(const Similarity& target_from_world) {
  for (Point& point : points) {
    point.position = target_from_world * point.position;
    point.distance_sigma *= target_from_world.scale;
  }
  for (Station& station : stations) {
    station.world_from_rig = target_from_world * station.world_from_rig;
    for (Shot& shot : station.shots) shot.world_from_cam = target_from_world * shot.world_from_cam;
  }
}

SparseModel sparse_model_of(const Atlas& atlas, int group) {
  const Map& map = atlas.map();
  SparseModel model;
  const std::vector<int> points = add_points(map, group, model);
  for (int index = 0; index < std::ssize(map.nodes); ++index) {
    const Node& node = map.nodes[index];
    if (node.group != group) continue;
    Frame frame = node.keyframe;
    const RunPoses poses(map, node.run);
    poses.place(frame, map.world_from(index));
    SparseModel::Station station{index, frame.odom_from_rig, node.run};
    for (const View& view : frame.views) {
      const auto [time_ns, world_from_cam] = poses.camera_pose(frame, view);
      SparseModel::Shot shot{view.camera, time_ns, world_from_cam};
      const SE3 cam_from_world = shot.world_from_cam.inverse();
      const Lens& lens = map.runs[node.run].rig[view.camera].lens;
      for (const Observation& observation : view.observations) {
        const int point = points[map.landmark_indices.at(observation.landmark)];
        const auto pixel =
            point < 0 ? std::nullopt : lens.project(cam_from_world * model.points[point].position);
        if (pixel && (*pixel - observation.pixel.cast<double>()).norm() < SparseModel::kMaxErrorPx)
          shot.sightings.push_back({point, observation.pixel});
      }
      if (!shot.sightings.empty()) station.shots.push_back(std::move(shot));
    }
    model.stations.push_back(std::move(station));
  }
  return model;
}

}  // namespace anyrig
