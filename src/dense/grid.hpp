#pragma once

#include "map/records.hpp"

namespace anyrig {

// One projection serves every lens, and it has a closed form in both directions.

inline Vec3f bearing_of(const Grid& grid, int x, int y) {
  const Vec2f m = (Vec2f(x, y) - grid.centre) / (2 * grid.focal);
  return Vec3f(2 * m.x(), 2 * m.y(), 1 - m.squaredNorm()) / (1 + m.squaredNorm());
}

inline Vec2f cell_of(const Grid& grid, const Vec3f& direction) {
  return grid.centre + 2 * grid.focal / (direction.z() + direction.norm()) * direction.head<2>();
}

// Whether there is a cell on each side of the place.
inline bool contains(const Grid& grid, const Vec2f& cell) {
  return cell.x() > 1 && cell.y() > 1 && cell.x() < static_cast<float>(grid.width - 2) &&
         cell.y() < static_cast<float>(grid.height - 2);
}

// Each cell of the result covers two by two.
inline Grid halved(const Grid& grid) {
  return {grid.width / 2, grid.height / 2, grid.focal / 2, (grid.centre - Vec2f(0.5F, 0.5F)) / 2};
}

}  // namespace anyrig
