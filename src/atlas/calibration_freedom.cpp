#include "atlas/calibration_freedom.hpp"

#include <algorithm>

namespace anyrig {
namespace {

// How far a given calibration may be off.
constexpr double kGivenRadialSigma = 0.05;
constexpr double kGivenTurnSigmaRad = 0.01;

}  // namespace

std::vector<Bundle::Camera> free_calibration(const Map& map) {
  const RunStart& run = map.runs.back();
  std::vector<Bundle::Camera> cameras;
  for (const Camera& camera : run.rig) cameras.push_back({camera.lens});
  if (run.trust == CalibrationTrust::kFixed) return cameras;

  bool metric = false;
  std::vector<int> led(cameras.size());  // keyframes on which each camera had a view of its own
  int keyframes = 0;
  for (const Node& node : map.nodes) {
    if (node.run + 1 != std::ssize(map.runs)) continue;
    metric |= node.keyframe.scale_sigma == 0;
    ++keyframes;
    for (const View& view : node.keyframe.views) led[view.camera] += view.place ? 1 : 0;
  }
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    // Distortion that a calibration missed makes the unit drift, unless stereo or depth holds it. There,
    // freeing the lenses would trade against the baseline.
    if (!metric) cameras[i].internal.prior_sigma.segment<2>(3).setConstant(kGivenRadialSigma);
    // The mounts of cameras that share a view are tracked on the images instead.
    if (i > 0 && led[i] > keyframes * 9 / 10)
      cameras[i].mount.prior_sigma.tail<3>().setConstant(kGivenTurnSigmaRad);
  }
  return cameras;
}

}  // namespace anyrig
