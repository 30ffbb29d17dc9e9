#include "pipeline/track_calibration.hpp"

#include <algorithm>
#include <chrono>

#include <nlohmann/json.hpp>

#include "calibration/rig_tracker.hpp"
#include "io/kalibr.hpp"
#include "io/recording.hpp"
#include "odometry/capture.hpp"
#include "pipeline/summary.hpp"
#include "vision/pyramid.hpp"

namespace anyrig {
namespace {

void update(RigTracker& tracker, const Capture& capture, std::vector<Pyramid>& pyramids) {
  std::vector<RigTracker::View> views;
  for (const Image& image : capture) {
    const cv::Mat pixels = tracker.uses(image.camera) ? image.pixels() : cv::Mat();
    if (pixels.empty()) continue;
    pyramids[image.camera].build(pixels, image.mask);
    views.push_back({image.camera, image.time_ns, &pyramids[image.camera]});
  }
  tracker.update(views);
}

}  // namespace

TrackedCalibration track_calibration(Recording& recording, const std::function<bool(int frames)>& proceed) {
  const auto began = std::chrono::steady_clock::now();
  const Rig& given = recording.rig().value();
  RigTracker tracker(given, RigTracker::Effort::kThorough);
  CaptureAssembler assembler(static_cast<int>(given.size()));
  std::vector<Pyramid> pyramids(given.size());
  TrackedCalibration tracked;

  bool ended = false;
  while (!ended && proceed(tracked.frames)) {
    std::optional<Image> image = recording.next();
    ended = !image;
    const std::optional<Capture> capture = ended ? assembler.flush() : assembler.add(std::move(*image));
    if (!capture) continue;
    update(tracker, *capture, pyramids);
    tracked.log.add(capture->front().time_ns, tracker.estimates());
    tracked.frames += capture->front().camera == 0 ? 1 : 0;
  }

  tracked.rig = tracker.rig_to_keep();
  tracked.warnings = recording.warnings();
  if (!ended) tracked.warnings.emplace_back("interrupted: the results cover only the frames read so far");
  for (std::size_t camera = 1; camera <= tracked.log.histories().size(); ++camera)
    std::ranges::move(tracked.log.warnings(camera), std::back_inserter(tracked.warnings));
  tracked.wall_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return tracked;
}

void write_calibration(const std::filesystem::path& folder, const TrackedCalibration& tracked) {
  using Json = nlohmann::ordered_json;
  tracked.log.write_csv(folder / "calibration.csv");
  write_kalibr(folder / "rig.yaml", tracked.rig);
  const Json summary{{"frames", tracked.frames},
                     {"calibration", tracked.log.summary()},
                     {"time_s", {{"wall", tracked.wall_s}}},
                     {"warnings", tracked.warnings}};
  write_json(folder / "summary.json", summary);
}

}  // namespace anyrig
