#include "sim/ground.hpp"

#include <algorithm>
#include <cmath>

#include "sim/materials.hpp"
#include "sim/worlds.hpp"

namespace anyrig::sim {
namespace {

constexpr double kCellM = 4;
constexpr int kReachCells = 13;
constexpr double kSmoothingM = 5;
constexpr double kHeadroomM = 0.8;
constexpr double kRoadHalfWidthM = 9;
constexpr double kDistrictM = 28;

int cell_of(double coordinate_m, double cell_m = kCellM) {
  return static_cast<int>(std::floor(coordinate_m / cell_m));
}

}  // namespace

Ground::Ground(const std::vector<Point>& route) {
  for (const Point& point : route) {
    for (int i = cell_of(point.x()) - kReachCells; i <= cell_of(point.x()) + kReachCells; ++i) {
      auto hint = nodes_.end();
      for (int k = cell_of(point.z()) - kReachCells; k <= cell_of(point.z()) + kReachCells; ++k) {
        hint = nodes_.try_emplace(hint, {i, k});
        Node& node = (hint++)->second;
        const double distance_m = std::hypot(i * kCellM - point.x(), k * kCellM - point.z());
        const double weight = std::pow(distance_m * distance_m + kSmoothingM * kSmoothingM, -4);
        node.weighted_y += weight * (point.y() + kRoadBelowCameraM);
        node.weight += weight;
        node.route_distance_m = std::min(node.route_distance_m, distance_m);
        if (distance_m < 1.5 * kCellM) node.highest_y = std::max(node.highest_y, point.y() + kHeadroomM);
      }
    }
  }
}

Point Ground::vertex(int i, int k) const {
  const Node& node = nodes_.at({i, k});
  return {i * kCellM, std::max(node.weighted_y / node.weight, node.highest_y), k * kCellM};
}

Point Ground::under(const Point& point) const {
  const int i = cell_of(point.x());
  const int k = cell_of(point.z());
  const double s = point.x() / kCellM - i;
  const double t = point.z() / kCellM - k;
  // A quad is two triangles, which share the diagonal from its second corner to its fourth.
  if (s + t < 1) return (1 - s - t) * vertex(i, k) + s * vertex(i + 1, k) + t * vertex(i, k + 1);
  return (s + t - 1) * vertex(i + 1, k + 1) + (1 - t) * vertex(i + 1, k) + (1 - s) * vertex(i, k + 1);
}

void Ground::add_to(Mesh& mesh, const Random& random) const {
  std::map<std::pair<Index, bool>, unsigned> surfaces;
  for (const auto& [index, node] : nodes_) {
    const auto [i, k] = index;
    if (!nodes_.contains({i + 1, k}) || !nodes_.contains({i + 1, k + 1}) || !nodes_.contains({i, k + 1}))
      continue;
    const Quad quad{vertex(i, k), vertex(i + 1, k), vertex(i + 1, k + 1), vertex(i, k + 1)};
    const bool is_road = node.route_distance_m < kRoadHalfWidthM;
    const Index district{cell_of(quad[0].x(), kDistrictM), cell_of(quad[0].z(), kDistrictM)};
    const auto [surface, is_new] = surfaces.try_emplace({district, is_road});
    if (is_new) {
      Random local = random.fork(district.first).fork(district.second).fork(is_road ? 1 : 0);
      const Texture texture = patchwork(local, 4, is_road ? 85 : 110);
      surface->second = mesh.add_surface({texture, quad[0], Point::UnitX(), Point::UnitZ()}, local);
    }
    mesh.add_quad(quad, surface->second);
  }
}

}  // namespace anyrig::sim
