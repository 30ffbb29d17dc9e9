#include <algorithm>
#include <iomanip>
#include <iostream>

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "cli/commands.hpp"
#include "cli/find_calibration.hpp"
#include "cli/fleet_member.hpp"
#include "cli/interrupt.hpp"
#include "cli/progress.hpp"
#include "geometry/error.hpp"
#include "io/recording.hpp"
#include "pipeline/networks.hpp"
#include "pipeline/output_folder.hpp"
#include "pipeline/place_model.hpp"
#include "pipeline/slam.hpp"
#include "pipeline/source.hpp"
#include "pipeline/summary.hpp"
#include "report/run_report.hpp"
#include "view/open_sink.hpp"
#include "view/viewer.hpp"

namespace anyrig {
namespace {

SlamOptions slam_options(const RunArguments& arguments) {
  SlamOptions options{
      .odometry_only = arguments.odometry_only,
      .trust = arguments.fixed_calibration ? CalibrationTrust::kFixed : CalibrationTrust::kGiven,
      .source = source_of(arguments.recording)};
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

// Ctrl-C keeps the depth that has been found so far.
Results finish_densely(Slam& slam, RunFacts& facts) {
  const std::unique_ptr<Recording> again = reopen(slam.run());
  std::optional<Progress> progress;
  std::string shown;
  const auto proceed = [&](const std::string& task, double share) {
    if (std::exchange(shown, task) != task) progress.emplace(task, 100);
    progress->update(std::lround(100 * share));
    return !interrupted();
  };
  Results results = slam.finish(DenseOptions{[&] { return again->next(); }, proceed});
  if (interrupted()) {
    facts.warnings.emplace_back("interrupted: cloud.ply may lack some or all of its depth");
  } else if (!results.cloud.empty() && results.cloud.front().normal.isZero(0)) {
    facts.warnings.emplace_back(
        "--dense found no depth, so cloud.ply holds the landmarks; stereo needs texture, and cameras that "
        "overlap or move sideways");
  }
  return results;
}

Results track(Recording& recording, const RunArguments& arguments, SlamOptions options, RunFacts& facts,
              ViewSink* sink, FleetMember& fleet) {
  if (facts.found) {
    options.trust = CalibrationTrust::kGuessed;
    options.clock_offsets_s = facts.found->cameras.clock_offsets_s;
    options.unit_is_spacing = facts.found->unit_is_spacing;
    recording.shift_clocks(options.clock_offsets_s);
  }
  const Rig rig = facts.found ? facts.found->cameras.rig : *recording.rig();
  std::optional<Viewer> viewer;
  if (sink != nullptr) viewer.emplace(*sink, rig);
  Slam slam(rig, arguments.output / "map.db", options);
  fleet.start(arguments.output / "map.db");
  {
    Progress progress("tracking", recording.streams().front().frames);
    while (!(facts.interrupted = interrupted())) {
      std::optional<Image> image = recording.next();
      if (!image) break;
      if (image->camera == 0) progress.update(++facts.frames);
      if (image->camera == 0) facts.frame_times_ns.push_back(image->time_ns);
      if (viewer) viewer->watch(*image);
      const auto estimate = slam.add(std::move(*image));
      if (estimate) facts.mounts.add(estimate->odometry.time_ns, estimate->odometry.mounts);
      if (estimate && viewer) viewer->show(*estimate, slam.odometry());
    }
  }
  Results results = arguments.dense ? finish_densely(slam, facts) : slam.finish();
  std::ranges::move(slam.odometry().warnings(), std::back_inserter(facts.warnings));
  if (facts.found) results.cameras.inherit_sigmas(facts.found->cameras);
  if (viewer) viewer->finish(results);
  return results;
}

void run(const RunArguments& arguments) {
  const SlamOptions options = slam_options(arguments);
  RunFacts facts{.threads = tbb::this_task_arena::max_concurrency(),
                 .networks = arguments.networks,
                 .odometry_only = options.odometry_only,
                 .has_earlier_map = options.earlier_map.has_value()};
  if (const auto mismatch = place_model_mismatch(options)) facts.warnings.push_back(*mismatch);
  const std::unique_ptr<ViewSink> sink =
      arguments.view ? open_sink(*arguments.view, arguments.overwrite) : nullptr;
  FleetMember fleet(arguments.fleet);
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
      facts.found = find_calibration(arguments.recording, {arguments.baseline_m});
      if (!facts.found) return;
    }
    results = track(recording, arguments, options, facts, sink.get(), fleet);
    facts.layout = recording.layout();
    std::ranges::move(recording.warnings(), std::back_inserter(facts.warnings));
    write_results(arguments.output, results);
    facts.mounts.write_csv(arguments.output / "calibration.csv");
  }
  facts.fleet = fleet.finish();
  if (facts.fleet) Store::reopen(arguments.output / "map.db").seal();  // sending may have kept it open
  if (const auto shortfall = fleet.shortfall()) facts.warnings.push_back(*shortfall);
  write_summary(arguments.output / "summary.json", results, facts);
  write_report(arguments.output / "report.html", arguments.recording.inputs, results, facts);
  if (sink) sink->flush();

  for (const std::string& warning : warnings_of(results, facts)) std::cerr << "warning: " << warning << '\n';
  if (results.pieces.empty() && !facts.interrupted) {
    throw Error("no frame of " + arguments.recording.inputs.front().string() +
                " could be tracked; the images need light and texture");
  }
  if (facts.found) print_cameras(results.cameras);
  std::cout << "Posed " << (results.pieces.empty() ? 0 : results.pieces.front().size()) << " of "
            << facts.frames << " frames in " << std::fixed << std::setprecision(1) << facts.wall_s
            << " s. Loops: " << results.loops << ". Scale: " << describe_scale(results, facts)
            << ".\nResults are in " << arguments.output.string() << '\n';
  if (facts.fleet && facts.fleet->is_refused)
    throw Error("the fleet refused the map: " + facts.fleet->problem);
}

}  // namespace

void run_command(const RunArguments& arguments) {
  const int threads = arguments.threads.value_or(tbb::this_task_arena::max_concurrency());
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute([&] { run(arguments); });
}

}  // namespace anyrig
