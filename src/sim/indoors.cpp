#include <cmath>
#include <numbers>
#include <set>
#include <utility>

#include "sim/materials.hpp"
#include "sim/site.hpp"
#include "sim/worlds.hpp"

namespace anyrig::sim {
namespace {

constexpr double kCeilingAboveCameraM = 1.4;
constexpr double kWallFromRouteM = 2.4;
constexpr double kFurnitureFromRouteM = 1.1;
constexpr double kRightAngle = std::numbers::pi / 2;

// Corridors are made of square cells: column 0 is the first corridor, and kTwinColumn the second.
constexpr int kTwinColumn = 6;
constexpr int kPassageColumn = 3;
constexpr int kLastRow = 7;
constexpr double kCorridorCellM = 20.0 / kTwinColumn;

void add_furniture(Mesh& mesh, const Box& box, Random& random) {
  mesh.add_box(box, patchwork(random, 0.8, random.uniform(60, 135)), random);
}

void add_floor_and_ceiling(Mesh& mesh, const Box& space, Random& random) {
  const double x = space.size.x() / 2;
  const double z = space.size.z() / 2;
  for (const auto& [y, brightness] : {std::pair(0.0, 85.0), std::pair(-space.size.y(), 115.0)}) {
    const Quad quad{space.to_scene({-x, y, -z}), space.to_scene({x, y, -z}), space.to_scene({x, y, z}),
                    space.to_scene({-x, y, z})};
    mesh.add_face(quad, patchwork(random, 1.6, brightness), random);
  }
}

// One of the four walls around a space, with cupboards and shelves up to the given depth.
void add_wall(Mesh& mesh, Box space, int side, double deepest_m, Site& site, Random& random) {
  space.heading_rad += side * kRightAngle;
  if (side % 2 == 1) std::swap(space.size.x(), space.size.z());
  const double x = space.size.x() / 2;
  const double y = -space.size.y();
  const double z = space.size.z() / 2;
  const Quad wall{space.to_scene({-x, 0, z}), space.to_scene({x, 0, z}), space.to_scene({x, y, z}),
                  space.to_scene({-x, y, z})};
  mesh.add_face(wall, patchwork(random, 1.6, 115), random);

  for (int i = 0; i < static_cast<int>(space.size.x()); ++i) {
    const bool hangs = random.chance(0.4);
    const double depth_m = random.uniform(0.1, hangs ? 0.3 : deepest_m);
    const Point size{random.uniform(0.5, 1.5), random.uniform(0.5, hangs ? 1 : 2.1), depth_m};
    const double along_m = random.uniform(-1, 1) * (x - size.x() / 2);
    const double lift_m = hangs ? random.uniform(0.8, 1.6) : -0.01;
    const Box box{space.to_scene({along_m, -lift_m, z - depth_m / 2 + 0.01}), space.heading_rad, size};
    if (site.claim(box, kFurnitureFromRouteM)) add_furniture(mesh, box, random);
  }
}

Point cell_centre(int column, int row) { return {column * kCorridorCellM, 0, row * kCorridorCellM}; }

std::set<std::pair<int, int>> corridor_cells() {
  std::set<std::pair<int, int>> cells;
  for (int row = 0; row <= kLastRow; ++row) {
    for (const int column : {0, kPassageColumn, kTwinColumn}) cells.emplace(column, row);
  }
  // Each corridor is entered from the left and left to the right, so even their ends look alike.
  for (int step = 1; step < kPassageColumn; ++step) {
    for (const int column : {0, kTwinColumn}) {
      cells.emplace(column - step, 0);
      cells.emplace(column + step, kLastRow);
    }
  }
  return cells;
}

}  // namespace

Mesh build_room(const std::vector<Point>& route, Random random) {
  Point low = route.front();
  Point high = route.front();
  for (const Point& point : route) {
    low = low.cwiseMin(point);
    high = high.cwiseMax(point);
  }
  low -= Point(kWallFromRouteM, kCeilingAboveCameraM, kWallFromRouteM);
  high += Point(kWallFromRouteM, kFloorBelowCameraM, kWallFromRouteM);
  const Box room{{(low.x() + high.x()) / 2, high.y(), (low.z() + high.z()) / 2}, 0, high - low};

  Mesh mesh;
  Site site(route);
  add_floor_and_ceiling(mesh, room, random);
  for (int side = 0; side < 4; ++side) add_wall(mesh, room, side, 0.8, site, random);
  const auto attempts = static_cast<int>(std::min(room.size.x() * room.size.z(), 2000.0));
  for (int i = 0; i < attempts; ++i) {
    const Box box{
        Point{random.uniform(low.x(), high.x()), high.y() + 0.01, random.uniform(low.z(), high.z())},
        random.uniform(0, kRightAngle),
        Point{random.uniform(0.3, 1), random.uniform(0.4, 1.3), random.uniform(0.3, 1)}};
    if (site.claim(box, kFurnitureFromRouteM)) add_furniture(mesh, box, random);
  }
  return mesh;
}

Mesh build_corridors(Random random) {
  constexpr std::array<std::pair<int, int>, 4> kNeighbours{{{0, 1}, {1, 0}, {0, -1}, {-1, 0}}};
  const auto cells = corridor_cells();
  Mesh mesh;
  for (const auto& [column, row] : cells) {
    const bool is_twin = std::abs(column - kTwinColumn) <= 1;
    Random local = random.fork(is_twin ? column - kTwinColumn : column).fork(row);
    const Box cell{cell_centre(column, row) + Point(0, kFloorBelowCameraM, 0),
                   0,
                   {kCorridorCellM, kFloorBelowCameraM + kCeilingAboveCameraM, kCorridorCellM}};
    Site site({});
    add_floor_and_ceiling(mesh, cell, local);
    for (int side = 0; side < 4; ++side) {
      const auto [right, ahead] = kNeighbours[side];
      if (!cells.contains({column + right, row + ahead})) add_wall(mesh, cell, side, 0.45, site, local);
    }
  }
  return mesh;
}

std::vector<Point> corridor_corners() {
  return {cell_centre(0, 0),
          cell_centre(0, kLastRow),
          cell_centre(kPassageColumn, kLastRow),
          cell_centre(kPassageColumn, 0),
          cell_centre(kTwinColumn, 0),
          cell_centre(kTwinColumn, kLastRow)};
}

}  // namespace anyrig::sim
