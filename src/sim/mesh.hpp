#pragma once

#include <array>
#include <vector>

#include <Eigen/Core>

#include "sim/random.hpp"
#include "sim/texture.hpp"

namespace anyrig::sim {

// Scenes are in metres, with y pointing down.
using Point = Eigen::Vector3d;
using Quad = std::array<Point, 4>;

// A texture, projected onto quads along the normal of two axes.
struct Surface {
  Texture texture;
  Point origin;
  Point u_axis;
  Point v_axis;
  unsigned index = 0;  // in its mesh
};

// An upright box. Its x axis is turned by the heading towards -z, as a camera's is when it turns right.
struct Box {
  Point base;  // the centre of its underside
  double heading_rad = 0;
  Point size;
  Eigen::Vector2d taper{1, 1};  // the top's share of the underside's extent in x and z

  Point to_scene(const Point& local) const;
  Point to_local(const Point& point) const;
  double distance_to(const Point& point) const;
};

struct Mesh {
  std::vector<Surface> surfaces;
  std::vector<std::array<float, 3>> vertices;  // four for each quad
  std::vector<unsigned> surface_of_quad;

  // Gives the texture a pattern of its own, and returns the surface's index.
  unsigned add_surface(Surface surface, Random& random);
  void add_quad(const Quad& quad, unsigned surface);

  // A flat, sunlit quad that carries its texture along: it looks the same wherever it is put.
  void add_face(const Quad& quad, const Texture& texture, Random& random);
  void add_box(const Box& box, const Texture& texture, Random& random);
};

}  // namespace anyrig::sim
