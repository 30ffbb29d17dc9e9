#include "pipeline/slam.hpp"

#include "learned/side_windows.hpp"

namespace anyrig {
namespace {

MountTracking mount_tracking(const SlamOptions& options) {
  if (options.trust == CalibrationTrust::kFixed) return MountTracking::kOff;
  return options.odometry_only ? MountTracking::kLasting : MountTracking::kAll;
}

}  // namespace

Slam::Slam(const Rig& rig, const std::filesystem::path& map_path, const SlamOptions& options)
    : options_(options),
      run_{rig, options.trust,      options.clock_offsets_s, options.source, options.unit_is_spacing,
           {},  options.place_model},
      store_(Store::create(map_path)),
      loop_(
          [this](const Record& record) {
            store_.append(record);
            if (options_.on_record) options_.on_record(record);
          },
          options.atlas, options.pace()) {
  if (options.earlier_map) {
    Store::open(*options.earlier_map).read([&](const Record& record) {
      store_.append(record);
      loop_.recall(record);
    });
  }
  loop_.start(run_,
              {.mounts = mount_tracking(options),
               .rig_is_guessed = options.trust == CalibrationTrust::kGuessed,
               .describe_keyframes = !options.odometry_only,
               .annotators = options.annotators},
              options.odometry);
}

Results Slam::finish(const std::optional<DenseOptions>& dense) {
  loop_.conclude(!options_.odometry_only);
  StageTimes times = loop_.times();
  Results results;
  {
    const StageTimer timer(dense ? times.dense_s : times.refinement_s);
    if (dense)
      map_depth(loop_.atlas(), store_, *dense, options_.side_windows.get(),
                [&](SubmapDepth depth) { loop_.keep(std::move(depth)); });
    store_.seal();
    results = results_of(loop_.atlas(), store_, dense ? dense->proceed : DenseProgress());
  }
  results.times = times;
  return results;
}

std::vector<std::string> Slam::warnings() const {
  std::vector<std::string> warnings = odometry().warnings();
  if (options_.side_windows)
    std::ranges::move(options_.side_windows->warnings(), std::back_inserter(warnings));
  return warnings;
}

}  // namespace anyrig
