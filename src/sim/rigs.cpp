#include "sim/rigs.hpp"

#include <cmath>
#include <numbers>
#include <string>

#include "geometry/error.hpp"
#include "geometry/lens_adjustment.hpp"

namespace anyrig::sim {
namespace {

Lens centred_lens(int width, int height, double focal_px, std::vector<double> coefficients = {},
                  LensModel model = LensModel::kPinhole) {
  return Lens({model, width, height, focal_px, focal_px, (width - 1) / 2.0, (height - 1) / 2.0,
               std::move(coefficients)});
}

Rig stereo(const Lens& lens, double baseline_m) { return {{lens, SE3()}, {lens, SE3::transX(baseline_m)}}; }

Rig kitti() { return stereo(centred_lens(1241, 376, 718), 0.54); }

Rig kitti_360() {
  Rig rig = stereo(centred_lens(1408, 376, 552), 0.6);
  const Lens fisheye = centred_lens(700, 700, 668, {2.2, 0.02, 1.6, 0, 0}, LensModel::kUnified);
  rig.push_back({fisheye, SE3(SO3::rotY(-std::numbers::pi / 2), Vec3(-0.15, -0.3, -0.8))});
  rig.push_back({fisheye, SE3(SO3::rotY(std::numbers::pi / 2), Vec3(0.75, -0.3, -0.8))});
  return rig;
}

Rig ring() {
  constexpr int kCameras = 5;
  constexpr double kRadiusM = 0.5;
  const Lens lens = centred_lens(640, 480, 480);  // 67 of the 72 degrees between cameras
  Rig rig;
  for (int i = 0; i < kCameras; ++i) {
    rig.push_back({lens, SE3::transZ(-kRadiusM) * SE3::rotY(2 * std::numbers::pi * i / kCameras) *
                             SE3::transZ(kRadiusM)});
  }
  return rig;
}

Rig full_size_rig(std::string_view name) {
  if (name == "mono") return {kitti().front()};
  if (name == "stereo") return kitti();
  if (name == "kitti-360") return kitti_360();
  if (name == "ring") return ring();
  if (name == "handheld") return stereo(centred_lens(640, 480, 420, {-0.1, 0.02, 0, 0}), 0.1);
  std::string message = "there is no rig named '" + std::string(name) + "'; the built-in ones are";
  for (const std::string_view known : kRigNames) message.append(" ").append(known);
  throw Error(message);
}

}  // namespace

Rig named_rig(std::string_view name, double size) { return resized(full_size_rig(name), size); }

Rig resized(Rig rig, double size) {
  for (Camera& camera : rig) camera.lens = anyrig::resized(camera.lens, size);
  return rig;
}

}  // namespace anyrig::sim
