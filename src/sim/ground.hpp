#pragma once

#include <map>
#include <utility>
#include <vector>

#include "sim/mesh.hpp"

namespace anyrig::sim {

// One height field under a whole route, so that a street driven twice has one surface even if the two passes
// disagree about its height.
class Ground {
 public:
  explicit Ground(const std::vector<Point>& route);

  // The ground above or below a point within 40 m of the route.
  Point under(const Point& point) const;

  void add_to(Mesh& mesh, const Random& random) const;

 private:
  using Index = std::pair<int, int>;

  struct Node {
    double weighted_y = 0;
    double weight = 0;
    double highest_y = -1e9;  // any higher would crowd the camera
    double route_distance_m = 1e9;
  };

  Point vertex(int i, int k) const;

  std::map<Index, Node> nodes_;
};

}  // namespace anyrig::sim
