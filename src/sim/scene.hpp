#pragma once

#include <array>
#include <cmath>
#include <memory>

#if __has_include(<embree4/rtcore.h>)
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

#include "sim/mesh.hpp"

namespace anyrig::sim {

// Rays from one origin that point roughly the same way, and the nearest surface that each has hit so far.
struct Packet {
  static constexpr int kSize = 16;

  explicit Packet(const Eigen::Vector3f& origin);

  // A direction of NaN hits nothing.
  void aim(int i, Eigen::Array4f direction) {
    direction += 1e-9F;  // Embree's packets miss everything if a component is negative but almost zero
    rays.ray.dir_x[i] = direction.x();
    rays.ray.dir_y[i] = direction.y();
    rays.ray.dir_z[i] = direction.z();
    rays.ray.tfar[i] = INFINITY;
    surfaces[i] = nullptr;
  }

  // In units of the direction's length; 0 for the sky.
  float inverse_range(int i) const { return 1 / rays.ray.tfar[i]; }
  Eigen::Array4f normal(int i) const { return {rays.hit.Ng_x[i], rays.hit.Ng_y[i], rays.hit.Ng_z[i], 0}; }

  RTCRayHit16 rays{};
  std::array<const Surface*, kSize> surfaces{};  // null for the sky
};

// A mesh, ready to be ray traced from any thread.
class Scene {
 public:
  explicit Scene(Mesh mesh);

  // Adds to the backdrop, which must outlive this scene, without rebuilding it.
  Scene(Mesh mesh, const Scene& backdrop);

  void trace(Packet& packet) const;

 private:
  void build();

  Mesh mesh_;
  const Scene* backdrop_ = nullptr;
  std::shared_ptr<RTCDeviceTy> device_;
  std::shared_ptr<RTCSceneTy> scene_;
};

}  // namespace anyrig::sim
