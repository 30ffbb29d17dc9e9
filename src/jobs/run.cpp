#include "jobs/run.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/error.hpp"
#include "io/recording.hpp"
#include "jobs/arena.hpp"
#include "jobs/find_calibration.hpp"
#include "jobs/fleet_member.hpp"
#include "pipeline/networks.hpp"
#include "pipeline/output_folder.hpp"
#include "pipeline/place_model.hpp"
#include "pipeline/slam.hpp"
#include "pipeline/source.hpp"
#include "report/run_report.hpp"
#include "view/open_sink.hpp"
#include "view/viewer.hpp"

namespace anyrig {

SlamOptions slam_options(const RunArguments& arguments) {
  const bool is_live = has_live_input(arguments.recording);
  if (is_live && arguments.dense)
    throw Error("--dense reads the images a second time, which live cameras cannot give; record them first");
  SlamOptions options{
      .odometry_only = arguments.odometry_only,
      .trust = arguments.fixed_calibration ? CalibrationTrust::kFixed : CalibrationTrust::kGiven,
      .source = source_of(arguments.recording),
      .live = is_live};
  use_networks(arguments.networks, options);
  if (!arguments.map) return options;
  if (arguments.odometry_only)
    throw Error("--map needs place recognition, which --odometry-only turns off; drop one of them");
  options.earlier_map = map_path_of(*arguments.map);
  // A damaged map is refused before any results are touched.
  Store::open(*options.earlier_map).read([](const Record&) {});
  std::error_code missing;
  if (std::filesystem::equivalent(*options.earlier_map, arguments.output / "map.db", missing)) {
    throw Error(options.earlier_map->string() +
                " is both the map to start in and the output; choose another folder for -o");
  }
  return options;
}

namespace {

// An interruption keeps the depth that has been found so far.
Results finish_densely(Slam& slam, RunFacts& facts, Watcher& watcher) {
  const std::unique_ptr<Recording> again = reopen(slam.run());
  const auto proceed = [&](const std::string& task, double share) {
    watcher.progress(task, std::lround(100 * share), 100);
    return !watcher.interrupted();
  };
  Results results = slam.finish(DenseOptions{[&] { return again->next(); }, proceed});
  if (watcher.interrupted()) {
    facts.warnings.emplace_back("interrupted: cloud.ply may lack some or all of its depth");
  } else if (!results.cloud.empty() && results.cloud.front().normal.isZero(0)) {
    facts.warnings.emplace_back(
        "--dense found no depth, so cloud.ply holds the landmarks; stereo needs texture, and cameras that "
        "overlap or move sideways");
  }
  return results;
}

void play(Recording& recording, Slam& slam, std::optional<Viewer>& viewer, RunFacts& facts,
          Watcher& watcher) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point answered = Clock::now();
  while (!(facts.interrupted = watcher.interrupted())) {
    std::optional<Image> image = recording.next();
    if (!image) return;
    if (image->camera == 0) {
      watcher.progress("tracking", ++facts.frames, recording.streams().front().frames);
      facts.frame_times_ns.push_back(image->time_ns);
    }
    if (viewer) viewer->watch(*image);
    const std::optional<SlamEstimate> estimate = slam.add(std::move(*image));
    if (!estimate) continue;
    const Clock::time_point previous = std::exchange(answered, Clock::now());
    facts.latencies_ms.push_back(std::chrono::duration<float, std::milli>(answered - previous).count());
    facts.mounts.add(estimate->odometry.time_ns, estimate->odometry.mounts);
    if (viewer) viewer->show(*estimate, slam.odometry());
  }
}

Results track(Recording& recording, const RunArguments& arguments, SlamOptions options, RunFacts& facts,
              ViewSink* sink, FleetMember& fleet, Watcher& watcher) {
  if (facts.found) {
    options.trust = CalibrationTrust::kGuessed;
    options.clock_offsets_s = facts.found->cameras.clock_offsets_s;
    options.unit_is_spacing = facts.found->unit_is_spacing;
    recording.shift_clocks(options.clock_offsets_s);
  }
  options.source.topics = recording.topics();
  const Rig rig = facts.found ? facts.found->cameras.rig : *recording.rig();
  std::optional<Viewer> viewer;
  if (sink != nullptr) viewer.emplace(*sink, rig);
  Slam slam(rig, arguments.output / "map.db", options);
  fleet.start(arguments.output / "map.db");
  play(recording, slam, viewer, facts, watcher);
  Results results = arguments.dense ? finish_densely(slam, facts, watcher) : slam.finish();
  std::ranges::move(slam.warnings(), std::back_inserter(facts.warnings));
  if (facts.found) results.cameras.inherit_sigmas(facts.found->cameras);
  if (viewer) viewer->finish(results);
  return results;
}

std::optional<FinishedRun> run(const RunArguments& arguments, Watcher& watcher) {
  const SlamOptions options = slam_options(arguments);
  RunFacts facts{.threads = tbb::this_task_arena::max_concurrency(),
                 .networks = arguments.networks,
                 .odometry_only = options.odometry_only,
                 .has_earlier_map = options.earlier_map.has_value()};
  if (const auto mismatch = place_model_mismatch(options)) facts.warnings.push_back(*mismatch);
  const std::unique_ptr<ViewSink> sink =
      arguments.view ? open_sink(*arguments.view, arguments.overwrite) : nullptr;
  FleetMember fleet(arguments.fleet, watcher);
  Results results;
  {
    const StageTimer timer(facts.wall_s);
    Recording recording(arguments.recording);
    check_baseline(recording, arguments.baseline_m);
    if (!recording.rig() && arguments.fixed_calibration)
      throw Error("--fixed-calibration needs a calibration; give one with --calib, or drop it");
    prepare_output_folder(arguments.output, arguments.overwrite);
    if (!recording.rig()) {
      const StageTimer calibration_timer(facts.calibration_s);
      facts.found = arguments.networks.odometry == "window"
                        ? placeholder_calibration(recording, arguments.baseline_m)
                        : find_calibration(arguments.recording, {arguments.baseline_m}, watcher);
      if (!facts.found) return std::nullopt;
    }
    results = track(recording, arguments, options, facts, sink.get(), fleet, watcher);
    facts.layout = recording.layout();
    std::ranges::move(recording.warnings(), std::back_inserter(facts.warnings));
    write_results(arguments.output, results);
    facts.mounts.write_csv(arguments.output / "calibration.csv");
  }
  facts.fleet = fleet.finish();
  if (facts.fleet) Store::reopen(arguments.output / "map.db").seal();  // sending may have kept it open
  if (const auto shortfall = fleet.shortfall()) facts.warnings.push_back(*shortfall);
  write_summary(arguments.output / "summary.json", results, facts);
  write_report(arguments.output / "report.html", shown_inputs(arguments.recording), results, facts);
  if (sink) sink->flush();

  for (const std::string& warning : warnings_of(results, facts)) watcher.warning(warning);
  if (results.pieces.empty() && !facts.interrupted) {
    throw Error("no frame of " + shown_inputs(arguments.recording).front().string() +
                " could be tracked; the images need light and texture");
  }
  if (facts.fleet && facts.fleet->is_refused)
    throw Error("the fleet refused the map: " + facts.fleet->problem);
  return FinishedRun{std::move(results), std::move(facts)};
}

}  // namespace

std::optional<FinishedRun> run_job(const RunArguments& arguments, Watcher& watcher) {
  if (const std::string& name = arguments.networks.odometry;
      name != "sparse" && name != "window" && name != "streamrig")
    throw Error("--odometry is sparse, window or streamrig, not " + name);
  if (const std::optional<int> block = arguments.networks.streamrig.block;
      block && (*block < 2 || *block > 4096))
    throw Error("--block is from 2 to 4096 rigs");
  if (arguments.fleet.endpoint && arguments.odometry_only)
    throw Error("--fleet needs place recognition, which --odometry-only turns off; drop one of them");
  return arena_of(arguments.threads).execute([&] { return run(arguments, watcher); });
}

}  // namespace anyrig
