// What anyrig/_jobs.py calls. A new flag takes a line here, and one there.

#include <nanobind/stl/array.h>

#include "bindings.hpp"
#include "flags.hpp"
#include "jobs/arena.hpp"
#include "jobs/run.hpp"
#include "map/store.hpp"
#include "pipeline/export.hpp"
#include "pipeline/merge.hpp"
#include "pipeline/merge_summary.hpp"
#include "pipeline/network_registration.hpp"
#include "python_watcher.hpp"
#include "report/merge_report.hpp"

namespace anyrig::python {
namespace {

namespace fs = std::filesystem;

NetworkOptions network_options(const Flags& flags, Watcher& watcher) {
  const auto downloaded = [&watcher](double share) {
    watcher.progress("downloading", std::lround(100 * share), 100);
    return !watcher.interrupted();
  };
  NetworkOptions networks{
      .notices = {[&watcher](const std::string& line) { watcher.warning(line); }, downloaded}};
  flags.read("model", networks.model);
  flags.read("device", networks.device);
  flags.read("precision", networks.precision);
  return networks;
}

RunArguments run_arguments(const Flags& flags, Watcher& watcher) {
  RunArguments arguments{.networks = network_options(flags, watcher)};
  flags.read("inputs", arguments.recording.inputs);
  flags.read("output", arguments.output);
  flags.read("calib", arguments.recording.calibration);
  flags.read("calib_unit", arguments.recording.calibration_unit);
  flags.read("depth", arguments.recording.depth);
  flags.read("depth_scale", arguments.recording.depth_units_per_m);
  flags.read("fps", arguments.recording.fps);
  flags.read("topics", arguments.recording.topics);
  flags.read("mask", arguments.recording.masks);
  flags.read("side_by_side", arguments.recording.side_by_side);
  flags.read("baseline", arguments.baseline_m);
  flags.read("map", arguments.map);
  flags.read("odometry", arguments.networks.odometry);
  flags.read("place_model", arguments.networks.place_model);
  flags.read("front_end", arguments.networks.streamrig.front_end);
  flags.read("block", arguments.networks.streamrig.block);
  flags.read("long_history", arguments.networks.streamrig.long_history);
  flags.read("dense", arguments.dense);
  flags.read("odometry_only", arguments.odometry_only);
  flags.read("fixed_calibration", arguments.fixed_calibration);
  flags.read("fleet", arguments.fleet.endpoint);
  flags.read("name", arguments.fleet.name);
  flags.read("fleet_wait", arguments.fleet.patience_s);
  flags.read("view", arguments.view);
  flags.read("threads", arguments.threads);
  flags.read("overwrite", arguments.overwrite);
  std::optional<std::array<fs::path, 3>> tls;
  flags.read("tls", tls);
  if (tls) arguments.fleet.tls = {(*tls)[0], (*tls)[1], (*tls)[2]};
  return arguments;
}

nb::dict run(const nb::dict& values) {
  PythonWatcher watcher(values["progress"]);
  const RunArguments arguments = run_arguments(Flags(values), watcher);
  const auto [results, facts] = watcher.watch([&] { return run_job(arguments, watcher).value(); });
  return map_of(results, facts.found && facts.found->unit_is_spacing, {});
}

void merge(const nb::dict& values) {
  const Flags flags(values);
  std::vector<fs::path> runs;
  fs::path output;
  std::optional<int> threads;
  MergeOptions options;
  flags.read("runs", runs);
  flags.read("output", output);
  flags.read("threads", threads);
  flags.read("overwrite", options.overwrite);
  PythonWatcher watcher(values["progress"]);
  const NetworkOptions networks = network_options(flags, watcher);
  options.progress = [&](const std::string& task, double share) {
    watcher.progress(task, std::lround(100 * share), 100);
    if (watcher.interrupted()) throw Error("interrupted");  // half a merge is of no use
    return true;
  };
  watcher.watch([&] {
    std::vector<MergeInput> inputs(runs.size());
    std::ranges::transform(runs, inputs.begin(), merge_input_of);
    if (networks.model) use_merge_model(networks.choose(*networks.model), options);
    MergeResults results = arena_of(threads).execute([&] { return merge_maps(inputs, output, options); });
    write_report(output / "report.html", results);
    for (const std::string& warning : warnings_of(results)) watcher.warning(warning);
    return results;
  });
}

void export_run(const nb::dict& values) {
  const Flags flags(values);
  fs::path source;
  fs::path output;
  ExportOptions options;
  flags.read("run", source);
  flags.read("output", output);
  flags.read("format", options.formats);
  flags.read("camera", options.cameras);
  flags.read("robot", options.robot);
  flags.read("level", options.level);
  flags.read("up", options.up);
  flags.read("camera_height", options.camera_height_m);
  flags.read("cell", options.cell_m);
  flags.read("obstacle_heights", options.obstacle_heights_m);
  flags.read("overwrite", options.overwrite);
  PythonWatcher watcher;
  for (const std::string& line :
       watcher.watch([&] { return export_map(map_path_of(source), output, options); }))
    watcher.notice(line);
}

nb::dict load_map(const fs::path& source) {
  Atlas atlas;
  std::vector<Robot> robots;
  bool unit_is_spacing = false;
  const Results results = PythonWatcher().watch([&] {
    const fs::path path = map_path_of(source);
    const Store store = Store::open(path);
    load_atlas(path, store, atlas);
    robots = robots_of(atlas.map(), store);
    if (robots.empty()) throw Error(path.string() + " names no robot; merge its runs again");
    const Robot& first = robots[groups_of(robots).front().front()];
    unit_is_spacing = atlas.map().runs[first.run].unit_is_spacing && !atlas.map().is_merged;
    return results_of(atlas, first);
  });
  if (!atlas.map().is_merged) robots.clear();
  return map_of(results, unit_is_spacing, robots);
}

}  // namespace

void bind_jobs(nb::module_& module) {
  module.def("run", run).def("merge", merge).def("export", export_run).def("load_map", load_map);
}

}  // namespace anyrig::python
