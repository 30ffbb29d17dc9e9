#include "pipeline/labelled_recording.hpp"

#include "atlas/atlas.hpp"
#include "io/tum.hpp"
#include "map/store.hpp"
#include "pipeline/results.hpp"
#include "pipeline/source.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

using Opener = std::function<std::shared_ptr<Recording>()>;

LabelledRecording describe(const fs::path& source, const Opener& open) {
  const std::shared_ptr<Recording> recording = open();
  const StreamInfo& first = recording->streams().front();
  return {.name = source.string(),
          .rig = recording->rig().value_or(Rig()),
          .frames = first.frames,
          .period_ns = first.period_ns,
          .open = [open] { return std::bind_front(&Recording::next, open()); }};
}

LabelledRecording of_run(const fs::path& folder, bool needs_poses) {
  const fs::path map_path = map_path_of(folder);
  const Store store = Store::open(map_path);
  Atlas atlas;
  load_atlas(map_path, store, atlas);
  Results results = results_of(atlas, store);
  const RunStart& run = atlas.map().runs.back();
  if (run.unit_is_spacing ||
      (needs_poses && (results.pieces.empty() || results.scale_source == ScaleSource::kUnobservable))) {
    throw Error(folder.string() +
                " has no trajectory in metres to learn from; run again with a calibration or "
                "--baseline and two cameras, or give true poses with --poses");
  }
  LabelledRecording labelled = describe(folder, [run] { return reopen(run); });
  labelled.rig = results.cameras.rig;
  if (needs_poses) labelled.poses = std::move(results.pieces.front());
  return labelled;
}

LabelledRecording of_recording(const fs::path& source, const std::vector<fs::path>& calibration,
                               std::optional<double> depth_units_per_m) {
  RecordingOptions options{.inputs = {source}, .calibration = calibration};
  if (depth_units_per_m && fs::is_directory(source / "depth")) {
    options.depth = source / "depth";
    options.depth_units_per_m = depth_units_per_m;
  }
  LabelledRecording labelled = describe(source, [options] { return std::make_shared<Recording>(options); });
  if (labelled.rig.empty())
    throw Error(source.string() + " has no calibration; give one with --calib, or train on a run of it");
  return labelled;
}

// Rows without times belong to camera 0's frames in turn.
Trajectory poses_from(const fs::path& path, const LabelledRecording& recording) {
  TrajectoryFile file = read_trajectory_file(path);
  if (file.has_times) return file.trajectory;
  std::vector<TimeNs> times_ns;
  for (const auto next = recording.open(); const std::optional<Image> image = next();)
    if (image->camera == 0) times_ns.push_back(image->time_ns);
  if (times_ns.size() != file.trajectory.size()) {
    throw Error(path.string() + " has " + std::to_string(file.trajectory.size()) +
                " poses without times for " + std::to_string(times_ns.size()) + " frames of " +
                recording.name + "; give one for each, or TUM's format");
  }
  for (std::size_t i = 0; i < times_ns.size(); ++i) file.trajectory[i].time_ns = times_ns[i];
  return file.trajectory;
}

Trajectory own_poses(const fs::path& source, const LabelledRecording& recording) {
  if (fs::exists(source / "truth.tum")) return poses_from(source / "truth.tum", recording);
  const std::string way_out = "; give camera 0's with --poses, or train on a run of it";
  if (!fs::is_directory(source)) throw Error(source.string() + " has no poses" + way_out);
  try {
    return read_trajectory(source);
  } catch (const Error& error) {
    throw Error(source.string() + " has no poses that can be read (" + error.what() + ")" + way_out);
  }
}

}  // namespace

LabelledRecording open_labelled(const fs::path& source, const std::vector<fs::path>& calibration,
                                const std::optional<fs::path>& poses,
                                std::optional<double> depth_units_per_m) {
  // The address is not shown, as it may hold a password.
  if (has_live_input({.inputs = {source}}))
    throw Error("a live camera cannot be trained on; give a recording");
  const bool is_run = fs::exists(source / "map.db");
  LabelledRecording labelled =
      is_run ? of_run(source, !poses) : of_recording(source, calibration, depth_units_per_m);
  if (poses || !is_run) labelled.poses = poses ? poses_from(*poses, labelled) : own_poses(source, labelled);
  return labelled;
}

}  // namespace anyrig
