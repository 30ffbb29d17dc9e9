#include "io/recording.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "geometry/error.hpp"
#include "io/calibration.hpp"
#include "io/camera_stream.hpp"
#include "io/video.hpp"

namespace anyrig {
namespace {

void check_camera_count(std::size_t count) {
  if (count <= kMaxCameras) return;
  throw Error(std::to_string(count) + " cameras were given, but a rig has at most " +
              std::to_string(kMaxCameras) + "; give one video or image folder for each camera to be used");
}

// The calibration's cameras that were recorded, in the frame of the first of them.
Rig read_rig(const Layout& layout, const std::vector<StreamInfo>& streams) {
  const Rig listed = read_calibration(layout.calibration, streams[0].width, streams[0].height);
  const auto file_of = [&](std::size_t camera) {
    return layout.calibration[std::min(camera, layout.calibration.size() - 1)].string();
  };
  if (listed.size() < streams.size()) {
    throw Error(file_of(0) + " calibrates only " + std::to_string(listed.size()) + " of the " +
                std::to_string(streams.size()) + " cameras; add the others, or leave out their images");
  }
  // KITTI's colour pair is cameras 2 and 3 of the dataset's own calibration, but 0 and 1 of one made for it.
  const bool by_number = layout.cameras.back().camera < std::ssize(listed);
  const SE3 first_from_listed = listed[by_number ? layout.cameras[0].camera : 0].rig_from_cam.inverse();

  Rig rig;
  for (const StreamInfo& stream : streams) {
    const std::size_t number = by_number ? layout.cameras[rig.size()].camera : rig.size();
    const auto& [lens, listed_from_cam] = listed[number];
    if (lens.width() != stream.width || lens.height() != stream.height) {
      throw Error(file_of(number) + ": the resolution of camera " + std::to_string(number) + " is " +
                  size_text(lens.width(), lens.height()) + ", but the images in " + stream.source.string() +
                  " are " + size_text(stream.width, stream.height) +
                  "; give a calibration made for this image size");
    }
    rig.push_back({lens, rig.empty() ? SE3() : first_from_listed * listed_from_cam});
  }
  return rig;
}

}  // namespace

struct Recording::State {
  std::shared_ptr<Warnings> warnings = std::make_shared<Warnings>();
  Decoder decoder;
  std::deque<CameraStream> cameras;
  std::string layout;
  std::vector<StreamInfo> streams;
  std::optional<Rig> rig;
  bool has_depth = false;
  std::array<TimeNs, kMaxCameras> clock_offsets_ns{};
};

Recording::Recording(const RecordingOptions& options) : state_(std::make_unique<State>()) {
  check_camera_count(options.inputs.size());
  Layout layout = find_layout(options, *state_->warnings);
  check_camera_count(layout.cameras.size());
  state_->layout = layout.name;
  state_->has_depth = layout.depth.has_value();

  for (int camera = 0; camera < std::ssize(layout.cameras); ++camera) {
    const Footage& footage = layout.cameras[camera];
    std::unique_ptr<FrameSource> source =
        footage.files.empty() ? open_video(footage.source, Decoder::threads()) : open_image_files(footage);
    state_->streams.push_back(source->info());
    std::optional<DepthFiles> depth;
    if (camera == 0 && layout.depth) depth.emplace(*layout.depth, *layout.depth_units_per_m, source->info());
    state_->cameras.emplace_back(camera, std::move(source), std::move(depth), state_->decoder,
                                 state_->warnings);
  }
  if (!layout.calibration.empty()) state_->rig = read_rig(layout, state_->streams);
}

Recording::~Recording() = default;

const std::string& Recording::layout() const { return state_->layout; }
const std::vector<StreamInfo>& Recording::streams() const { return state_->streams; }
const std::optional<Rig>& Recording::rig() const { return state_->rig; }
bool Recording::has_depth() const { return state_->has_depth; }
std::vector<std::string> Recording::warnings() const { return state_->warnings->lines(); }

void Recording::shift_clocks(const std::vector<double>& offsets_s) {
  for (std::size_t i = 0; i < offsets_s.size(); ++i)
    state_->clock_offsets_ns.at(i) = std::llround(offsets_s[i] * 1e9);
}

std::optional<Image> Recording::next() {
  std::optional<std::pair<TimeNs, std::size_t>> earliest;
  for (std::size_t camera = 0; camera < state_->cameras.size(); ++camera) {
    const std::optional<TimeNs> time_ns = state_->cameras[camera].next_time_ns();
    if (!time_ns) continue;
    const std::pair next(*time_ns + state_->clock_offsets_ns[camera], camera);
    earliest = std::min(earliest.value_or(next), next);
  }
  if (!earliest) return std::nullopt;
  Image image = state_->cameras[earliest->second].take();
  image.time_ns = earliest->first;
  image.depth_time_ns += state_->clock_offsets_ns[image.camera];
  return image;
}

}  // namespace anyrig
