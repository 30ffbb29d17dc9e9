#include "pipeline/scans.hpp"

#include <algorithm>

#include "atlas/map.hpp"
#include "dense/depth_map.hpp"

namespace anyrig {
namespace {

std::vector<Scan::Return> returns_of(const SparseModel::Shot& shot, const SparseModel& model) {
  std::vector<Scan::Return> returns;
  returns.reserve(shot.sightings.size());
  for (const SparseModel::Sighting& sighting : shot.sightings) {
    const SparseModel::Point& point = model.points[sighting.point];
    returns.push_back({(point.position - shot.world_from_cam.translation()).cast<float>(),
                       static_cast<float>(point.distance_sigma)});
  }
  return returns;
}

std::vector<Scan::Return> returns_of(const DepthImage& image, const Similarity& world_from_cam) {
  constexpr int kSamples = 4000;
  const DepthMap depth = unpack(image);
  const Eigen::Matrix3f to_world =
      (world_from_cam.scale * world_from_cam.rigid.rotationMatrix()).cast<float>();
  const int stride = 1 + depth.grid.width * depth.grid.height / kSamples;
  std::vector<Scan::Return> returns;
  for (int y = 0; y < depth.grid.height; ++y) {
    // Each row starts further on, so that no column is left out.
    for (int x = y % stride; x < depth.grid.width; x += stride) {
      if (depth.confidences(y, x) == 0) continue;
      const Vec3f offset = to_world * bearing_of(depth.grid, x, y) / depth.inverse_range(y, x);
      returns.push_back({offset, offset.norm() / static_cast<float>(depth.confidences(y, x))});
    }
  }
  return returns;
}

}  // namespace

std::vector<Scan> scans_of(const Map& map, const Similarity& export_from_run, const SparseModel& model,
                           const Ground& ground) {
  std::vector<Scan> scans;
  const auto add = [&](std::size_t station, const Vec3& origin, std::vector<Scan::Return> returns) {
    const GroundPatch& under = ground.under_stations[station];
    const double height = under.height_of(origin - model.stations[station].world_from_rig.translation());
    scans.push_back({origin, {under.up, height}, std::move(returns)});
  };
  for (std::size_t station = 0; station < model.stations.size(); ++station) {
    for (const SparseModel::Shot& shot : model.stations[station].shots)
      add(station, shot.world_from_cam.translation(), returns_of(shot, model));
  }
  for (const SubmapDepth& depth : map.depths) {
    for (const DepthImage& image : depth.images) {
      const auto seat = map.seats.find(image.keyframe);
      if (seat == map.seats.end()) continue;
      const auto station =
          std::ranges::lower_bound(model.stations, seat->second.node, {}, &SparseModel::Station::node);
      if (station == model.stations.end() || station->node != seat->second.node)
        continue;  // of another group
      const Similarity world_from_cam =
          export_from_run * map.world_from(seat->second) * Similarity{image.rig_from_cam};
      add(station - model.stations.begin(), world_from_cam.rigid.translation(),
          returns_of(image, world_from_cam));
    }
  }
  return scans;
}

}  // namespace anyrig
