#include <algorithm>
#include <iostream>
#include <numbers>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "geometry/error.hpp"
#include "io/calibration.hpp"
#include "io/live.hpp"
#include "io/recording.hpp"
#include "io/text.hpp"
#include "map/store.hpp"
#include "pipeline/results.hpp"

namespace anyrig {
namespace {

using Json = nlohmann::ordered_json;

struct MapContents {
  int format_version = 0;
  int runs = 0;
  std::size_t keyframes = 0;
  int loops = 0;
  bool finished = false;  // its last run
};

// A recording may lack a calibration, and a calibration or a map has no streams.
struct Description {
  std::string layout;
  std::vector<StreamInfo> streams;
  std::vector<CalibratedCamera> rig;  // whose body is camera 0
  bool has_depth = false;
  std::vector<std::string> warnings;
  std::optional<MapContents> map;
  std::string format;  // of a calibration

  std::size_t cameras() const { return std::max(streams.size(), rig.size()); }
};

std::vector<CalibratedCamera> cameras_of(const Rig& rig) {
  std::vector<CalibratedCamera> cameras;
  for (const Camera& camera : rig)
    cameras.push_back({.lens = camera.lens.intrinsics(), .body_from_cam = camera.rig_from_cam});
  return cameras;
}

bool is_map(const std::filesystem::path& path) {
  if (is_live(path)) return false;
  const std::filesystem::path file = map_path_of(path);
  return file.extension() == ".db" && std::filesystem::exists(file);
}

// Reads every record, so that damage shows.
Description describe_map(const std::filesystem::path& path) {
  Description description{.layout = "map", .map = MapContents()};
  MapContents& map = *description.map;
  const Store store = Store::open(path);
  map.format_version = store.format_version();
  store.read([&](const Record& record) {
    map.finished = ends_a_run(record);
    if (const auto* const start = std::get_if<RunStart>(&record)) {
      ++map.runs;
      description.rig = cameras_of(start->rig);
    } else if (const auto* const submap = std::get_if<Submap>(&record)) {
      map.keyframes += submap->keyframes.size();
      description.rig = cameras_of(submap->rig);
    } else if (const auto* const solution = std::get_if<Solution>(&record)) {
      description.rig = cameras_of(solution->runs.back().rig);
    } else if (std::holds_alternative<Loop>(record)) {
      ++map.loops;
    }
  });
  return description;
}

Description describe_calibration(const RecordingOptions& options) {
  const Calibration calibration = load_calibration(options.inputs, options.calibration_unit);
  Description description{.layout = "calibration",
                          .rig = calibration.cameras,
                          .warnings = calibration.warnings,
                          .format = calibration.format};
  const std::optional<SE3> body_from_first = calibration.cameras[0].body_from_cam;
  for (CalibratedCamera& camera : std::span(description.rig).subspan(1)) {
    if (body_from_first && camera.body_from_cam) {
      camera.body_from_cam = body_from_first->inverse() * *camera.body_from_cam;
    } else {
      camera.body_from_cam.reset();
      description.warnings = {calibration.why_unplaced};
    }
  }
  description.rig[0].body_from_cam = SE3();
  return description;
}

Description describe(const RecordingOptions& options) {
  if (const auto map = std::ranges::find_if(options.inputs, is_map); map != options.inputs.end()) {
    if (options.inputs.size() > 1) throw Error(map->string() + " is a map; give it on its own");
    return describe_map(map_path_of(*map));
  }
  if (!has_live_input(options) && is_calibration(options.inputs[0])) return describe_calibration(options);
  const Recording recording(options);
  return {recording.layout(), recording.streams(), cameras_of(recording.rig().value_or(Rig())),
          recording.has_depth(), recording.warnings()};
}

double rate_hz(const StreamInfo& stream) { return 1 / to_seconds(stream.period_ns); }

Json camera_json(const Description& description, std::size_t index) {
  Json json;
  for (const char* key : {"model", "width", "height", "fx", "fy", "cx", "cy", "coefficients", "cam_from_cam0",
                          "frames", "rate_hz", "source"}) {
    json[key] = nullptr;
  }
  if (!description.rig.empty()) {
    const Intrinsics& lens = description.rig[index].lens;
    json.update({{"model", name_of(lens.model)}, {"coefficients", lens.coefficients}});
    json.update({{"fx", lens.fx}, {"fy", lens.fy}, {"cx", lens.cx}, {"cy", lens.cy}});
    if (lens.width > 0) json.update({{"width", lens.width}, {"height", lens.height}});
    if (const std::optional<SE3>& cam0_from_cam = description.rig[index].body_from_cam) {
      const Eigen::Matrix4d m = cam0_from_cam->inverse().matrix();
      for (int r = 0; r < 4; ++r) json["cam_from_cam0"].push_back({m(r, 0), m(r, 1), m(r, 2), m(r, 3)});
    }
  }
  if (!description.streams.empty()) {
    const StreamInfo& stream = description.streams[index];
    json.update({{"width", stream.width}, {"height", stream.height}});
    if (stream.frames > 0) json["frames"] = stream.frames;
    if (stream.period_ns > 0) json["rate_hz"] = rate_hz(stream);
    json["source"] = stream.source.string();
  }
  return json;
}

void print_json(const Description& description) {
  Json json{
      {"layout", description.layout}, {"depth", description.has_depth}, {"warnings", description.warnings}};
  if (!description.format.empty()) json["format"] = description.format;
  if (const auto& map = description.map) {
    json["map"] = {{"format_version", map->format_version},
                   {"runs", map->runs},
                   {"keyframes", map->keyframes},
                   {"loops", map->loops},
                   {"finished", map->finished}};
  }
  json["cameras"] = Json::array();
  for (std::size_t i = 0; i < description.cameras(); ++i)
    json["cameras"].push_back(camera_json(description, i));
  std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

void print_stream(const StreamInfo& stream) {
  std::cout << "  images    " << (stream.frames > 0 ? std::to_string(stream.frames) + " of " : "live, ")
            << size_text(stream.width, stream.height);
  if (stream.period_ns > 0) std::cout << " at " << format_fixed(rate_hz(stream), 1) << " Hz";
  std::cout << ", from " << stream.source.string() << '\n';
}

void print_lens(const Intrinsics& lens) {
  std::cout << "  lens      " << name_of(lens.model) << ", "
            << (lens.width > 0 ? size_text(lens.width, lens.height) : "of no stated size") << ", fx "
            << lens.fx << " fy " << lens.fy << " cx " << lens.cx << " cy " << lens.cy;
  if (!lens.coefficients.empty()) std::cout << ", coefficients";
  for (const double coefficient : lens.coefficients) std::cout << ' ' << coefficient;
  std::cout << '\n';
}

void print_mounting(const SE3& rig_from_cam) {
  const auto metres = [&](int axis) { return format_fixed(rig_from_cam.translation()[axis], 3); };
  std::cout << "  mounting  " << metres(0) << " m right, " << metres(1) << " m down and " << metres(2)
            << " m ahead of camera 0, turned by "
            << format_fixed(rig_from_cam.so3().log().norm() * 180 / std::numbers::pi, 1) << " degrees\n";
}

void print_map(const MapContents& map) {
  std::cout << "  format    version " << map.format_version << "\n  runs      " << map.runs
            << (map.finished ? ", finished" : ", not finished; `anyrig export` recovers what was stored")
            << "\n  keyframes " << map.keyframes << "\n  loops     " << map.loops << '\n';
}

void print_text(const Description& description) {
  std::cout << "Read as: " << description.layout
            << (description.format.empty() ? "" : ", " + description.format)
            << (description.has_depth ? ", with depth" : "")
            << (description.rig.empty() ? ", not calibrated" : "") << '\n';
  if (description.map) print_map(*description.map);
  for (std::size_t i = 0; i < description.cameras(); ++i) {
    std::cout << "Camera " << i << '\n';
    if (!description.streams.empty()) print_stream(description.streams[i]);
    if (description.rig.empty()) continue;
    print_lens(description.rig[i].lens);
    if (i > 0 && description.rig[i].body_from_cam) print_mounting(*description.rig[i].body_from_cam);
  }
  for (const std::string& warning : description.warnings) std::cout << "Warning: " << warning << '\n';
}

}  // namespace

void info_command(const InfoArguments& arguments) {
  (arguments.json ? print_json : print_text)(describe(arguments.recording));
}

}  // namespace anyrig
