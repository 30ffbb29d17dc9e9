#include "pipeline/scans.hpp"

namespace anyrig {
namespace {

Scan empty_scan(const SparseModel& model, const Ground& ground, std::size_t station, const Vec3& origin) {
  const GroundPatch& under = ground.under_stations[station];
  return {origin, {under.up, under.height_of(origin - model.stations[station].world_from_rig.translation())}};
}

}  // namespace

std::vector<Scan> landmark_scans(const SparseModel& model, const Ground& ground) {
  std::vector<Scan> scans;
  for (std::size_t station = 0; station < model.stations.size(); ++station) {
    for (const SparseModel::Shot& shot : model.stations[station].shots) {
      Scan& scan = scans.emplace_back(empty_scan(model, ground, station, shot.world_from_cam.translation()));
      for (const SparseModel::Sighting& sighting : shot.sightings) {
        const SparseModel::Point& point = model.points[sighting.point];
        scan.returns.push_back(
            {(point.position - scan.origin).cast<float>(), static_cast<float>(point.distance_sigma)});
      }
    }
  }
  return scans;
}

}  // namespace anyrig
