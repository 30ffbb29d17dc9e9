#include "pipeline/camera_report.hpp"

#include <cmath>
#include <limits>

#include <nlohmann/json.hpp>

#include "calibration/degree.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

using Json = nlohmann::ordered_json;

// Only of what was refined.
Json sigmas_of(const Solution::CameraChange& change, const Lens& lens) {
  Json sigmas = Json::object();
  const auto add = [&](const char* name, const Eigen::VectorXd& values, double unit = 1) {
    if (values.isZero(0)) return;
    const Eigen::VectorXd sigma = unit * values;
    sigmas[name] = sigma.size() == 1 ? Json(sigma[0]) : Json(std::vector(sigma.begin(), sigma.end()));
  };
  add("focal_px", change.internal_sigma.head(1), lens.focal_px());
  add("centre_px", change.internal_sigma.segment(1, 2), lens.focal_px());
  add("k1_k2", change.internal_sigma.segment(3, 2));
  add("clock_offset_s", change.internal_sigma.tail(1));
  add("position_m", change.mount_sigma.head(3));
  add("rotation_deg", change.mount_sigma.tail(3), 1 / kDegree);
  return sigmas;
}

}  // namespace

void CameraReport::inherit_sigmas(const CameraReport& earlier) {
  const auto fill = [](Vec6& sigma, const Vec6& before) {
    sigma = (sigma.array() > 0).select(sigma, before);
  };
  refinement.resize(rig.size());
  for (std::size_t i = 0; i < earlier.refinement.size(); ++i) {
    fill(refinement[i].internal_sigma, earlier.refinement[i].internal_sigma);
    fill(refinement[i].mount_sigma, earlier.refinement[i].mount_sigma);
  }
}

void CameraReport::follow(const Solution::Run& solution) {
  rig = solution.rig;
  refinement = solution.cameras;
  clock_offsets_s.resize(rig.size());
  for (std::size_t i = 0; i < refinement.size(); ++i) clock_offsets_s[i] += refinement[i].clock_offset_s;
}

double CameraReport::focal_sigma(std::size_t camera) const {
  const double sigma = camera < refinement.size() ? refinement[camera].internal_sigma[0] : 0;
  return sigma > 0 ? sigma : std::numeric_limits<double>::infinity();
}

bool CameraReport::measures_focal(std::size_t camera) const { return std::isfinite(focal_sigma(camera)); }

bool CameraReport::refines_mount(std::size_t camera) const {
  return camera < refinement.size() && !refinement[camera].mount_sigma.isZero(0);
}

Json CameraReport::summary() const {
  Json cameras = Json::array();
  for (std::size_t i = 0; i < rig.size(); ++i) {
    const Lens& lens = rig[i].lens;
    const char* const otherwise = trust == CalibrationTrust::kGuessed ? "unobservable" : "given";
    cameras.push_back({{"model", name_of(lens.intrinsics().model)},
                       {"focal_px", lens.focal_px()},
                       {"focal", measures_focal(i) ? "measured" : otherwise},
                       {"sigma", i < refinement.size() ? sigmas_of(refinement[i], lens) : Json::object()}});
  }
  return cameras;
}

std::vector<std::string> CameraReport::warnings() const {
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < rig.size() && trust == CalibrationTrust::kGuessed; ++i) {
    if (measures_focal(i)) continue;
    warnings.push_back("the motion does not show the focal length of camera " + std::to_string(i) + ", so " +
                       format_fixed(rig[i].lens.focal_px(), 0) +
                       " px is a guess and shapes may be stretched: record some turns, or give --calib");
  }
  return warnings;
}

}  // namespace anyrig
