#include "io/recording.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <opencv2/core.hpp>

#include "geometry/error.hpp"
#include "io/bags/bag.hpp"
#include "io/camera_stream.hpp"
#include "io/image_file.hpp"
#include "io/live.hpp"
#include "io/live_capture.hpp"
#include "io/sensors.hpp"

namespace anyrig {
namespace {

void check_options(const RecordingOptions& options) {
  if (options.inputs.empty())
    throw Error("no input; give a dataset folder, a bag, or a video or image folder per camera");
  for (const auto& files :
       {options.calibration, options.masks, {options.topics.begin(), options.topics.end()}}) {
    if (const auto camera = std::ranges::find_if(files, is_live); camera != files.end())
      throw Error(shown_name(*camera) + " is a camera; give it before --calib, --mask and --topics");
  }
  if (options.fps && !(*options.fps >= 1e-3 && *options.fps <= 1e4))
    throw Error("--fps must be between 0.001 and 10000");
  if (options.depth_units_per_m && !(*options.depth_units_per_m >= 1e-6 && *options.depth_units_per_m <= 1e9))
    throw Error("--depth-scale must be the positive number of depth units in a metre: 1000 for millimetres");
}

// Painted masks have soft edges and JPEG's ringing; those from scripts may hold only 0 and 1.
cv::Mat read_mask(const std::filesystem::path& path, const StreamInfo& stream) {
  const cv::Mat image = read_image(path);
  if (image.empty()) throw Error("cannot read the mask " + path.string() + "; give an image, or `none`");
  if (image.size() != cv::Size(stream.width, stream.height)) {
    throw Error("the mask " + path.string() + " is " + size_text(image.cols, image.rows) +
                ", but the images in " + stream.source.string() + " are " +
                size_text(stream.width, stream.height) + "; draw it on one of them");
  }
  std::vector<cv::Mat> channels;
  cv::split(image, channels);
  cv::Mat brightness = channels[0];
  for (const cv::Mat& channel : channels) brightness = cv::max(brightness, channel);
  const double white = cv::norm(brightness, cv::NORM_INF);
  if (white == 0) throw Error("the mask " + path.string() + " is all black; make white what is to be used");
  return brightness > white / 2;
}

std::vector<cv::Mat> read_masks(const Sensors& sensors, const std::vector<std::filesystem::path>& paths) {
  if (!paths.empty() && paths.size() != sensors.cameras.size()) {
    throw Error("--mask names " + std::to_string(paths.size()) + " files for " +
                std::to_string(sensors.cameras.size()) +
                " cameras; give one for each, or `none` in its place");
  }
  std::vector<cv::Mat> masks;
  for (std::size_t i = 0; i < sensors.cameras.size(); ++i) {
    cv::Mat& mask = masks.emplace_back(sensors.cameras[i]->mask());
    if (paths.empty() || paths[i] == kNoMask) continue;
    const cv::Mat given = read_mask(paths[i], sensors.cameras[i]->info());
    mask = mask.empty() ? given : cv::Mat(mask & given);
  }
  return masks;
}

}  // namespace

void check_camera_count(std::size_t count) {
  if (count <= kMaxCameras) return;
  throw Error(std::to_string(count) + " cameras were given, but a rig has at most " +
              std::to_string(kMaxCameras) + "; give only the cameras that are to be used");
}

bool has_live_input(const RecordingOptions& options) { return std::ranges::any_of(options.inputs, is_live); }

std::vector<std::filesystem::path> shown_inputs(const RecordingOptions& options) {
  std::vector<std::filesystem::path> names;
  std::ranges::transform(options.inputs, std::back_inserter(names), shown_name);
  return names;
}

struct Recording::State {
  std::shared_ptr<Warnings> warnings = std::make_shared<Warnings>();
  Decoder decoder;
  std::deque<CameraStream> cameras;
  std::optional<LiveCapture> live;  // in their place
  std::string layout;
  std::vector<StreamInfo> streams;
  std::vector<std::string> topics;
  std::vector<cv::Mat> masks;
  std::optional<Rig> rig;
  bool has_depth = false;
  std::array<TimeNs, kMaxCameras> clock_offsets_ns{};

  void start_streams(Sensors sensors) {
    for (int camera = 0; camera < std::ssize(streams); ++camera) {
      std::optional<DepthMatcher> depth;
      if (camera == 0 && has_depth) depth.emplace(std::move(sensors.depth_m), streams[0]);
      cameras.emplace_back(camera, std::move(sensors.cameras[camera]), std::move(depth), decoder, warnings);
    }
  }

  std::optional<Image> next_recorded() {
    std::optional<std::pair<TimeNs, std::size_t>> earliest;
    for (std::size_t camera = 0; camera < cameras.size(); ++camera) {
      const std::optional<TimeNs> time_ns = cameras[camera].next_time_ns();
      if (!time_ns) continue;
      const std::pair next(*time_ns + clock_offsets_ns[camera], camera);
      earliest = std::min(earliest.value_or(next), next);
    }
    if (!earliest) return std::nullopt;
    Image image = cameras[earliest->second].take();
    image.time_ns = earliest->first;
    image.depth_time_ns += clock_offsets_ns[image.camera];
    return image;
  }
};

Recording::Recording(const RecordingOptions& options) : state_(std::make_unique<State>()) {
  check_options(options);
  State& state = *state_;
  std::optional<Calibration> calibration;
  if (!options.calibration.empty() && !options.ignore_calibration)
    calibration = load_calibration(options.calibration, options.calibration_unit);

  const bool live = has_live_input(options);
  Sensors sensors = live ? open_live(options, calibration)
                    : std::ranges::any_of(options.inputs, bags::is_bag)
                        ? open_bag(options, calibration, state.decoder, *state.warnings)
                        : open_files(options, *state.warnings);
  if (options.side_by_side) split_side_by_side(sensors);
  check_camera_count(sensors.cameras.size());
  state.layout = sensors.layout;
  state.topics = sensors.topics;
  state.has_depth = sensors.depth_m != nullptr;
  state.masks = read_masks(sensors, options.masks);

  for (const std::unique_ptr<FrameSource>& camera : sensors.cameras) state.streams.push_back(camera->info());

  if (!calibration) calibration = sensors.calibration;
  if (calibration) {
    state.rig = rig_for(*calibration, state.streams);
    for (const std::string& warning : calibration->warnings) state.warnings->add(warning);
  }
  if (live) {
    state.live.emplace(std::move(sensors.cameras));
  } else {
    state.start_streams(std::move(sensors));
  }
}

Recording::~Recording() = default;

const std::string& Recording::layout() const { return state_->layout; }
const std::vector<StreamInfo>& Recording::streams() const { return state_->streams; }
const std::vector<std::string>& Recording::topics() const { return state_->topics; }
const std::optional<Rig>& Recording::rig() const { return state_->rig; }
bool Recording::has_depth() const { return state_->has_depth; }

std::vector<std::string> Recording::warnings() const {
  std::vector<std::string> lines = state_->warnings->lines();
  if (state_->live) std::ranges::move(state_->live->warnings(), std::back_inserter(lines));
  return lines;
}

void Recording::shift_clocks(const std::vector<double>& offsets_s) {
  for (std::size_t i = 0; i < offsets_s.size(); ++i)
    state_->clock_offsets_ns.at(i) = std::llround(offsets_s[i] * 1e9);
}

std::optional<Image> Recording::next() {
  std::optional<Image> image = state_->live ? state_->live->next() : state_->next_recorded();
  if (image) image->mask = state_->masks[image->camera];
  return image;
}

}  // namespace anyrig
