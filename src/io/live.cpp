#include "io/live.hpp"

#include <algorithm>

#include "geometry/error.hpp"
#include "io/module.hpp"
#include "io/sensors.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

// In lower case; empty for a file.
std::string scheme_of(const std::string& input) {
  const auto end =
      std::ranges::find_if_not(input, [](unsigned char c) { return std::isalnum(c) != 0 || c == '+'; });
  return std::string_view(end, input.end()).starts_with("://") ? lower_case({input.begin(), end}) : "";
}

bool is_device(const std::filesystem::path& input) {
  std::error_code absent;
  const std::string target = std::filesystem::weakly_canonical(input, absent).string();
  return target.starts_with("/dev/video") || target.starts_with("/dev/v4l/");
}

void check_live(const RecordingOptions& options) {
  check_camera_count(options.inputs.size());
  for (const std::filesystem::path& input : options.inputs) {
    const std::string scheme = scheme_of(input.string());
    if (!is_live(input))
      throw Error(input.string() + " is recorded, and another input is live; give inputs of one kind");
    if (!scheme.empty() && scheme != "rtsp" && scheme != "rtsps")
      throw Error(shown_name(input) +
                  " is not a camera's RTSP address; give rtsp://..., or download the file");
  }
  if (options.depth || options.depth_units_per_m || !options.topics.empty())
    throw Error("--depth, --depth-scale and --topics are for recordings, not live cameras; drop them");
}

}  // namespace

bool is_live(const std::filesystem::path& input) {
  return !scheme_of(input.string()).empty() || is_device(input);
}

std::string shown_name(const std::filesystem::path& input) {
  std::string address = input.string();
  const std::string scheme = scheme_of(address);
  if (scheme.empty()) return address;
  const std::size_t start = scheme.size() + 3;
  const std::size_t end = address.find_first_of("/?#", start);
  const std::size_t at = address.rfind('@');
  if (at != std::string::npos && at > end) return scheme + "://camera";  // the host could be on either side
  const std::size_t host = at == std::string::npos ? start : at + 1;
  return scheme + "://" + address.substr(host, end - host);
}

Sensors open_live(const RecordingOptions& options, const std::optional<Calibration>& given) {
  check_live(options);
  const auto open = reinterpret_cast<decltype(&anyrig_open_live)>(load_from_module(
      "libanyrig_live.so", "anyrig_open_live", "cannot open " + shown_name(options.inputs[0]),
      "live cameras need libanyrig_live.so beside the program, which is built if FFmpeg's libavdevice is "
      "found"));
  const std::size_t cameras_per_input = options.side_by_side ? 2 : 1;
  Sensors sensors{"live cameras"};
  for (const std::filesystem::path& input : options.inputs) {
    const std::size_t number = sensors.cameras.size();
    const std::string scheme = scheme_of(input.string());
    LiveCameraOptions camera{scheme + input.string().substr(scheme.size()), shown_name(input), scheme.empty(),
                             static_cast<int>(number), Decoder::threads()};
    camera.fps = options.fps.value_or(0);
    if (given && number * cameras_per_input < given->cameras.size()) {
      const Intrinsics& lens = given->cameras[number * cameras_per_input].lens;
      camera.width = lens.width * static_cast<int>(cameras_per_input);
      camera.height = lens.height;
    }
    sensors.cameras.emplace_back(open(camera));
  }
  return sensors;
}

}  // namespace anyrig
