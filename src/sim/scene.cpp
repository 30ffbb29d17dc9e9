#include "sim/scene.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include <tbb/task_arena.h>

#include "geometry/error.hpp"

namespace anyrig::sim {
namespace {

void check(RTCDevice device) {
  if (const RTCError error = rtcGetDeviceError(device); error != RTC_ERROR_NONE) {
    throw Error("the ray tracer failed with Embree error " + std::to_string(error) +
                "; if memory ran out, simulate a shorter path");
  }
}

}  // namespace

Packet::Packet(const Eigen::Vector3f& origin) {
  std::ranges::fill(rays.ray.org_x, origin.x());
  std::ranges::fill(rays.ray.org_y, origin.y());
  std::ranges::fill(rays.ray.org_z, origin.z());
  std::ranges::fill(rays.ray.mask, ~0U);
}

Scene::Scene(Mesh mesh) : mesh_(std::move(mesh)), device_(rtcNewDevice(nullptr), rtcReleaseDevice) {
  check(device_.get());
  build();
}

Scene::Scene(Mesh mesh, const Scene& backdrop)
    : mesh_(std::move(mesh)), backdrop_(&backdrop), device_(backdrop.device_) {
  build();
}

void Scene::build() {
  const std::size_t quads = mesh_.surface_of_quad.size();
  if (quads == 0) return;
  RTCGeometry geometry = rtcNewGeometry(device_.get(), RTC_GEOMETRY_TYPE_QUAD);
  auto* vertices = static_cast<std::array<float, 3>*>(rtcSetNewGeometryBuffer(
      geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, 3 * sizeof(float), 4 * quads));
  auto* indices = static_cast<unsigned*>(rtcSetNewGeometryBuffer(
      geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT4, 4 * sizeof(unsigned), quads));
  check(device_.get());
  std::ranges::copy(mesh_.vertices, vertices);
  std::iota(indices, indices + 4 * quads, 0U);
  rtcCommitGeometry(geometry);

  scene_.reset(rtcNewScene(device_.get()), rtcReleaseScene);
  rtcSetSceneBuildQuality(scene_.get(), RTC_BUILD_QUALITY_HIGH);
  rtcAttachGeometry(scene_.get(), geometry);
  rtcReleaseGeometry(geometry);
  // The tree's order decides ties between touching faces, so it must not depend on the thread count.
  tbb::task_arena(1).execute([&] { rtcCommitScene(scene_.get()); });
  check(device_.get());
}

void Scene::trace(Packet& packet) const {
  if (backdrop_ != nullptr) backdrop_->trace(packet);
  if (!scene_) return;
  alignas(64) std::array<int, Packet::kSize> active{};
  for (int i = 0; i < Packet::kSize; ++i) active[i] = std::isnan(packet.rays.ray.dir_x[i]) ? 0 : -1;
  std::ranges::fill(packet.rays.hit.geomID, RTC_INVALID_GEOMETRY_ID);
#if RTC_VERSION_MAJOR >= 4
  RTCIntersectArguments arguments;
  rtcInitIntersectArguments(&arguments);
  arguments.flags = RTC_RAY_QUERY_FLAG_COHERENT;
  rtcIntersect16(active.data(), scene_.get(), &packet.rays, &arguments);
#else
  RTCIntersectContext context;
  rtcInitIntersectContext(&context);
  context.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
  rtcIntersect16(active.data(), scene_.get(), &context, &packet.rays);
#endif
  for (int i = 0; i < Packet::kSize; ++i) {
    if (packet.rays.hit.geomID[i] == RTC_INVALID_GEOMETRY_ID) continue;
    packet.surfaces[i] = &mesh_.surfaces[mesh_.surface_of_quad[packet.rays.hit.primID[i]]];
  }
}

}  // namespace anyrig::sim
