#include "pipeline/calibration_log.hpp"

#include <nlohmann/json.hpp>

#include "io/file.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

constexpr std::string_view kTitles =
    "time_s,camera,rx_deg,ry_deg,rz_deg,state,sigma_x_deg,sigma_y_deg,sigma_z_deg,applied_x_deg,applied_y_"
    "deg,"
    "applied_z_deg,matches,offset_before_px,offset_after_px,intrinsics_suspect\n";

std::array<double, 3> degrees(const Vec3& radians) {
  return {radians.x() / kDegree, radians.y() / kDegree, radians.z() / kDegree};
}

Vec3 sigmas_of(const MountEstimate& estimate) { return estimate.covariance.diagonal().cwiseSqrt(); }

std::string row_of(TimeNs time_ns, std::size_t camera, const MountEstimate& estimate) {
  std::string row = format_ns_as_seconds(time_ns) + "," + std::to_string(camera);
  const auto add = [&](std::string_view field) { row.append(",").append(field); };
  const auto add_angles = [&](const Vec3& radians) {
    for (const double angle : degrees(radians)) add(format_fixed(angle, 5));
  };
  add_angles(estimate.rotation);
  add(name_of(estimate.state));
  add_angles(sigmas_of(estimate));
  add_angles(estimate.correction_to_apply);
  if (estimate.state == MountState::kUnobservable) return row + ",0,,,\n";
  add(std::to_string(estimate.matches));
  add(format_fixed(estimate.offset_before_px, 3));
  add(format_fixed(estimate.offset_after_px, 3));
  add(estimate.intrinsics_suspect ? "1" : "0");
  return row + "\n";
}

void warn_about(const std::string& camera, const CalibrationLog::History& history,
                std::vector<std::string>& warnings) {
  constexpr std::size_t kMaxKnocks = 3;
  const auto warn = [&](const std::string& text) { warnings.push_back(camera + text); };
  if (!history.is_checked()) {
    warn(" could be checked in only " + std::to_string(history.observed) + " of " +
         std::to_string(history.frames) +
         " frames: that takes a textured view shared with another camera, images taken within 1 ms of each "
         "other, and a calibration that is right to a few degrees");
  }
  const std::size_t knocks = history.moved_ns.size();
  if (knocks > 0) {
    const std::string time = format_fixed(to_seconds(history.moved_ns.front()), 3) + " s";
    warn(knocks == 1 ? " moved suddenly at " + time
                     : " moved suddenly " + std::to_string(knocks) + " times, first at " + time +
                           (knocks > kMaxKnocks
                                ? ": its mount is loose, or its images are not taken when their times say"
                                : ""));
  }
  if (history.has_turned()) {
    const double turn = history.latest.correction_to_apply.norm();
    warn(" ends " + format_fixed(turn / kDegree, 2) + " degrees from its given calibration");
  }
  if (history.intrinsics_suspect()) {
    warn(
        " disagrees with its partner in a way that points to the intrinsics: recalibrate both lenses, and do "
        "not trust its tracked yaw");
  }
}

}  // namespace

void CalibrationLog::add(TimeNs time_ns, std::span<const MountEstimate> estimates) {
  for (std::size_t camera = 1; camera < estimates.size(); ++camera) {
    const MountEstimate& estimate = estimates[camera];
    rows_ += row_of(time_ns, camera, estimate);
    if (histories_.size() < camera) histories_.emplace_back();
    History& history = histories_[camera - 1];
    history.samples.push_back({time_ns, estimate.state, estimate.rotation, sigmas_of(estimate)});
    history.latest = estimate;
    ++history.frames;
    if (estimate.state == MountState::kUnobservable) continue;
    if (estimate.state == MountState::kMoved) history.moved_ns.push_back(time_ns);
    ++history.observed;
    history.suspect += estimate.intrinsics_suspect ? 1 : 0;
    history.offset_before_px += (estimate.offset_before_px - history.offset_before_px) / history.observed;
    history.offset_after_px += (estimate.offset_after_px - history.offset_after_px) / history.observed;
  }
}

void CalibrationLog::write_csv(const std::filesystem::path& path) const {
  write_file(path, std::string(kTitles) + rows_);
}

nlohmann::ordered_json CalibrationLog::summary() const {
  using Json = nlohmann::ordered_json;
  Json cameras = Json::array();
  for (const History& history : histories_) {
    const auto if_observed = [&](const Json& value) { return history.observed > 0 ? value : Json(); };
    Json moved_s = Json::array();
    for (const TimeNs time_ns : history.moved_ns) moved_s.push_back(to_seconds(time_ns));
    cameras.push_back({{"camera", cameras.size() + 1},
                       {"state", name_of(history.latest.state)},
                       {"observed_frames", history.observed},
                       {"checked", history.is_checked()},
                       {"turned", history.has_turned()},
                       {"moved_at_s", moved_s},
                       {"rotation_deg", if_observed(degrees(history.latest.rotation))},
                       {"sigma_deg", if_observed(degrees(sigmas_of(history.latest)))},
                       {"applied_deg", degrees(history.latest.correction_to_apply)},
                       {"offset_before_px", if_observed(history.offset_before_px)},
                       {"offset_after_px", if_observed(history.offset_after_px)},
                       {"intrinsics_suspect", if_observed(history.intrinsics_suspect())}});
  }
  return cameras;
}

std::vector<std::string> CalibrationLog::warnings(std::size_t camera) const {
  std::vector<std::string> warnings;
  warn_about("camera " + std::to_string(camera), histories_.at(camera - 1), warnings);
  return warnings;
}

}  // namespace anyrig
