#include "sim/mesh.hpp"

#include <cmath>
#include <utility>

#include <Eigen/Geometry>

namespace anyrig::sim {
namespace {

Point turned(const Point& point, double heading_rad) {
  const double c = std::cos(heading_rad);
  const double s = std::sin(heading_rad);
  return {c * point.x() + s * point.z(), point.y(), c * point.z() - s * point.x()};
}

}  // namespace

Point Box::to_scene(const Point& local) const { return base + turned(local, heading_rad); }

Point Box::to_local(const Point& point) const { return turned(point - base, -heading_rad); }

double Box::distance_to(const Point& point) const {
  const Point from_centre = to_local(point) + Point(0, size.y() / 2, 0);
  return (from_centre.cwiseAbs() - size / 2).cwiseMax(0).norm();
}

unsigned Mesh::add_surface(Surface surface, Random& random) {
  for (Layer& layer : surface.texture.layers) layer.seed = static_cast<std::uint32_t>(random.bits());
  surface.index = surfaces.size();
  return surfaces.emplace_back(std::move(surface)).index;
}

void Mesh::add_quad(const Quad& quad, unsigned surface) {
  for (const Point& corner : quad) {
    const Eigen::Vector3f vertex = corner.cast<float>();
    vertices.push_back({vertex.x(), vertex.y(), vertex.z()});
  }
  surface_of_quad.push_back(surface);
}

void Mesh::add_face(const Quad& quad, const Texture& texture, Random& random) {
  const Point u_axis = (quad[1] - quad[0]).normalized();
  const Point normal = u_axis.cross(quad[3] - quad[0]).normalized();
  const Point to_sun(0.48, -0.8, -0.36);
  Surface surface{texture, quad[0], u_axis, normal.cross(u_axis)};
  surface.texture.brightness *= static_cast<float>(0.9 + 0.25 * normal.dot(to_sun));
  add_quad(quad, add_surface(std::move(surface), random));
}

void Mesh::add_box(const Box& box, const Texture& texture, Random& random) {
  const Quad outline{Point(-0.5, 0, -0.5), Point(0.5, 0, -0.5), Point(0.5, 0, 0.5), Point(-0.5, 0, 0.5)};
  Quad bottom;
  Quad top;
  for (int i = 0; i < 4; ++i) {
    const Point corner = outline[i].cwiseProduct(box.size);
    bottom[i] = box.to_scene(corner);
    top[i] = box.to_scene({corner.x() * box.taper.x(), -box.size.y(), corner.z() * box.taper.y()});
  }
  for (int i = 0; i < 4; ++i)
    add_face({bottom[i], bottom[(i + 1) % 4], top[(i + 1) % 4], top[i]}, texture, random);
  add_face(top, texture, random);
  add_face({bottom[3], bottom[2], bottom[1], bottom[0]}, texture, random);
}

}  // namespace anyrig::sim
