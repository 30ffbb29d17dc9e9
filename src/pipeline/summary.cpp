#include "pipeline/summary.hpp"

#include <algorithm>
#include <array>

#include <nlohmann/json.hpp>

#include "geometry/statistics.hpp"
#include "io/file.hpp"

namespace anyrig {

using Json = nlohmann::ordered_json;

void write_json(const std::filesystem::path& path, const Json& json) {
  write_file(path, json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

std::string_view name_of(RejectionReason reason) {
  constexpr std::array kNames{"few_matches",     "no_common_pose",    "few_landmarks_agree",
                              "scales_disagree", "too_far_for_drift", "unconfirmed",
                              "looks_different", "motion_disagrees",  "pictures_disagree"};
  return kNames.at(static_cast<std::size_t>(reason));
}

std::string_view name_of(ScaleSource source) {
  constexpr std::array kNames{"unobservable", "stereo", "depth", "rig motion", "network"};
  return kNames.at(static_cast<std::size_t>(source));
}

std::string_view describe_scale(const Results& results, const RunFacts& facts) {
  const ScaleSource source = results.scale_source;
  if (source != ScaleSource::kUnobservable && facts.found && facts.found->unit_is_spacing)
    return "camera spacing, not metres";
  return name_of(source);
}

std::vector<std::string> warnings_of(const Results& results, const RunFacts& facts) {
  std::vector<std::string> warnings = facts.warnings;
  if (facts.found) std::ranges::copy(facts.found->warnings, std::back_inserter(warnings));
  if (facts.interrupted) warnings.emplace_back("interrupted: the results cover only the frames read so far");
  std::ptrdiff_t unposed = facts.frames;
  for (const Trajectory& piece : results.pieces) unposed -= std::ssize(piece);
  if (unposed > 0)
    warnings.push_back("tracking was lost on " + std::to_string(unposed) + " of " +
                       std::to_string(facts.frames) + " frames, which have no pose");
  if (results.pieces.empty()) return warnings;
  std::ranges::move(results.cameras.warnings(), std::back_inserter(warnings));
  for (std::size_t camera = 1; camera <= facts.mounts.histories().size(); ++camera) {
    // Refinement has checked the mounts that the tracker could not see.
    if (facts.mounts.histories()[camera - 1].is_checked() || !results.cameras.refines_mount(camera))
      std::ranges::move(facts.mounts.warnings(camera), std::back_inserter(warnings));
  }
  if (results.pieces.size() > 1) {
    warnings.push_back("lost tracking left " + std::to_string(results.pieces.size()) +
                       " pieces that share no place: trajectory.tum is the largest, and those in pieces/ "
                       "each have a frame and a unit of their own");
  }
  if (facts.has_earlier_map && !results.in_earlier_map) {
    warnings.emplace_back(
        "no place of the earlier map was recognised, so trajectory.tum is not in its frame");
  }
  if (results.scale_source == ScaleSource::kUnobservable) {
    warnings.emplace_back(results.cameras.rig.size() == 1
                              ? "one camera cannot see scale: lengths are in an arbitrary unit, not metres"
                              : "the cameras see nothing together and the rig turned too little to show its "
                                "size: lengths are not reliable metres");
  }
  return warnings;
}

Json summary_of(const Results& results, const RunFacts& facts) {
  Json pieces = Json::array();
  for (const Trajectory& piece : results.pieces) pieces.push_back(piece.size());
  Json rejected = Json::object();
  for (const auto& [reason, count] : results.rejected_loops) rejected[name_of(reason)] = count;
  Json summary{{"frames", facts.frames},
               {"posed", results.pieces.empty() ? 0 : results.pieces.front().size()},
               {"pieces", pieces},
               {"keyframes", results.keyframes},
               {"landmarks", results.landmarks},
               {"loops", results.loops},
               {"withdrawn_loops", results.withdrawn_loops},
               {"rejected_loops", rejected},
               {"scale", describe_scale(results, facts)},
               {"in_earlier_map", results.in_earlier_map},
               {"clock_offsets_s", results.cameras.clock_offsets_s},
               {"cameras", results.cameras.summary()},
               {"calibration", facts.mounts.summary()},
               {"time_s",
                {{"calibration", facts.calibration_s},
                 {"odometry", results.times.odometry_s},
                 {"mapping", results.times.mapping_s},
                 {"refinement", results.times.refinement_s},
                 {"dense", results.times.dense_s},
                 {"wall", facts.wall_s}}},
               {"settings",
                {{"layout", facts.layout},
                 {"cameras", results.cameras.rig.size()},
                 {"odometry", facts.networks.odometry},
                 {"odometry_only", facts.odometry_only},
                 {"threads", facts.threads}}},
               {"warnings", warnings_of(results, facts)}};
  if (const std::vector<float>& latencies = facts.latencies_ms; !latencies.empty()) {
    summary["frame_latency_ms"] = {
        {"median", median(latencies)}, {"p99", quantile(latencies, 0.99)}, {"max", quantile(latencies, 1)}};
  }
  if (facts.fleet) summary["fleet"] = facts.fleet->summary();
  if (facts.networks.model) summary["settings"]["model"] = *facts.networks.model;
  if (facts.networks.place_model) summary["settings"]["place_model"] = *facts.networks.place_model;
  return summary;
}

void write_summary(const std::filesystem::path& path, const Results& results, const RunFacts& facts) {
  write_json(path, summary_of(results, facts));
}

std::vector<std::string> warnings_of(const SelfCalibration& found) {
  std::vector<std::string> warnings = found.warnings;
  std::ranges::move(found.cameras.warnings(), std::back_inserter(warnings));
  return warnings;
}

void write_summary(const std::filesystem::path& path, const SelfCalibration& found, double wall_s) {
  write_json(path, {{"clock_offsets_s", found.cameras.clock_offsets_s},
                    {"cameras", found.cameras.summary()},
                    {"time_s", {{"wall", wall_s}}},
                    {"warnings", warnings_of(found)}});
}

}  // namespace anyrig
