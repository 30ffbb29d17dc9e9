#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "sim/mesh.hpp"

namespace anyrig::sim {

// Hands out room for boxes, away from the camera's route and from each other.
class Site {
 public:
  explicit Site(std::vector<Point> route) : route_(std::move(route)) {}

  bool is_clear(const Box& box, double clearance_m) const {
    const double reach_m = box.size.norm() + clearance_m;
    return std::ranges::none_of(route_, [&](const Point& point) {
      return (point - box.base).squaredNorm() < reach_m * reach_m && box.distance_to(point) < clearance_m;
    });
  }

  // True if the box fits, which it then occupies.
  bool claim(const Box& box, double clearance_m) {
    const auto overlaps = [&](const Box& other) {
      return (box.base - other.base).norm() < (box.size + other.size).norm() && !is_beside(box, other) &&
             !is_beside(other, box);
    };
    if (std::ranges::any_of(taken_, overlaps) || !is_clear(box, clearance_m)) return false;
    taken_.push_back(box);
    return true;
  }

 private:
  // Whether one of a's walls separates the two.
  static bool is_beside(const Box& a, const Box& b) {
    const Point centre = a.to_local(b.base);
    const Point extent = (a.to_local(b.to_scene({b.size.x() / 2, 0, 0})) - centre).cwiseAbs() +
                         (a.to_local(b.to_scene({0, 0, b.size.z() / 2})) - centre).cwiseAbs();
    const Point gap = centre.cwiseAbs() - extent - a.size / 2;
    return gap.x() > 0 || gap.z() > 0;
  }

  std::vector<Point> route_;
  std::vector<Box> taken_;
};

}  // namespace anyrig::sim
