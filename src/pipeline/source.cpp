#include "pipeline/source.hpp"

#include <algorithm>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

fs::path still_there(const std::string& path) {
  std::error_code unreadable;
  if (!fs::exists(path, unreadable))
    throw Error(path +
                " was an input of the run, and is gone; put it back, or leave a link to its new place");
  return path;
}

}  // namespace

Source source_of(const RecordingOptions& options) {
  if (has_live_input(options)) return {};  // nothing to open again, and an address may hold a password
  Source source{.depth_units_per_m = options.depth_units_per_m,
                .fps = options.fps,
                .topics = options.topics,
                .side_by_side = options.side_by_side};
  for (const fs::path& input : options.inputs) source.inputs.push_back(fs::absolute(input).string());
  if (options.depth) source.depth = fs::absolute(*options.depth).string();
  for (const fs::path& mask : options.masks)
    source.masks.push_back(mask == kNoMask ? mask : fs::absolute(mask));
  return source;
}

std::unique_ptr<Recording> reopen(const RunStart& run) {
  const Source& source = run.source;
  if (source.inputs.empty())
    throw Error(
        "the map does not say where its images are; make it with `anyrig run` from a recording, not live "
        "cameras");
  RecordingOptions options{.depth_units_per_m = source.depth_units_per_m,
                           .fps = source.fps,
                           .ignore_calibration = true,
                           .topics = source.topics,
                           .side_by_side = source.side_by_side};
  for (const std::string& input : source.inputs) options.inputs.push_back(still_there(input));
  if (source.depth) options.depth = still_there(*source.depth);
  for (const std::string& mask : source.masks)
    options.masks.push_back(mask == kNoMask ? fs::path(mask) : still_there(mask));

  auto recording = std::make_unique<Recording>(options);
  const auto fits = [](const StreamInfo& stream, const Camera& camera) {
    return stream.width == camera.lens.width() && stream.height == camera.lens.height();
  };
  if (!std::ranges::equal(recording->streams(), run.rig, fits)) {
    throw Error(source.inputs.front() +
                " no longer holds the cameras that the run saw; put the original recording back");
  }
  recording->shift_clocks(run.clock_offsets_s);
  return recording;
}

}  // namespace anyrig
