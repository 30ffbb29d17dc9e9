#include <algorithm>
#include <map>
#include <numbers>

#include <yaml-cpp/yaml.h>

#include "geometry/error.hpp"
#include "io/kalibr.hpp"
#include "io/kalibr_names.hpp"
#include "io/pose_matrix.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// A YAML mapping, in any letter case, that says where it is when something is wrong with it.
class Section {
 public:
  Section(const YAML::Node& node, std::string place) : place_(std::move(place)) {
    if (!node.IsMap())
      throw Error(place_ + " is not a calibration; expected the fields of a Kalibr camchain");
    for (const auto& entry : node) {
      const bool is_new = entries_.emplace(lower_case(entry.first.Scalar()), entry.second).second;
      if (!is_new) throw error(entry.first.Scalar(), "appears twice; remove one");
    }
  }

  const std::string& place() const { return place_; }
  bool has(const std::string& key) const { return entries_.contains(lower_case(key)); }
  Error error(const std::string& key, const std::string& problem) const {
    return Error{at(key) + " " + problem};
  }

  Section section(const std::string& key) const { return {node(key), at(key)}; }
  std::string word(const std::string& key) const { return lower_case(node(key).Scalar()); }
  SE3 pose(const std::string& key) const { return pose_from_matrix(numbers(key), at(key)); }

  // A list, a list of rows, or a matrix with its numbers under `data`.
  std::vector<double> numbers(const std::string& key) const {
    if (node(key).IsMap()) return section(key).numbers("data");
    if (node(key).IsScalar()) throw error(key, "must be a list in square brackets");
    std::vector<double> values;
    const auto add = [&](const YAML::Node& item) {
      const std::optional<double> value = parse_number(item.Scalar());
      if (!value)
        throw error(key, "must hold finite numbers separated by commas, not `" + item.Scalar() + "`");
      values.push_back(*value);
    };
    for (const YAML::Node& item : node(key)) {
      if (!item.IsSequence()) add(item);
      for (const YAML::Node& cell : item) add(cell);
    }
    return values;
  }

  std::vector<double> numbers(const std::string& key, std::size_t count) const {
    std::vector<double> values = numbers(key);
    if (values.size() != count) {
      throw error(key, "needs " + std::to_string(count) + " numbers, not " + std::to_string(values.size()));
    }
    return values;
  }

  std::size_t count_cameras() const {
    return std::ranges::count_if(entries_, [](const auto& entry) {
      return entry.first.starts_with("cam") && parse_integer(entry.first.substr(3));
    });
  }

 private:
  std::string at(const std::string& key) const { return place_ + ": " + key; }

  const YAML::Node& node(const std::string& key) const {
    if (!has(key)) throw error(key, "is missing; add it, as in a Kalibr camchain");
    return entries_.at(lower_case(key));
  }

  std::string place_;
  std::map<std::string, YAML::Node> entries_;
};

Section load(const fs::path& path) {
  std::string text = read_text(path);
  if (text.starts_with("%YAML:")) text[0] = '#';  // OpenCV's own dialect of the directive
  try {
    return {YAML::Load(text), path.string()};
  } catch (const YAML::Exception& problem) {
    throw Error(path.string() + ", line " + std::to_string(problem.mark.line + 1) + ": not valid YAML (" +
                problem.msg + "); expected a Kalibr camchain");
  }
}

const KalibrName& read_model(const Section& camera, const std::string& distortion) {
  const std::string model = camera.word("camera_model");
  for (const KalibrName& name : kKalibrNames) {
    if (name.camera_model == model && (distortion == "none" || name.distortion_model == distortion))
      return name;
  }
  throw Error(camera.place() + ": camera_model `" + model + "` with distortion_model `" + distortion +
              "` is not supported; use pinhole (radtan or equidistant), omni (radtan), eucm, ds or " +
              "equirectangular");
}

std::string read_distortion_model(const Section& camera) {
  std::string name = camera.has("distortion_model") ? camera.word("distortion_model") : "none";
  if (name == "radial-tangential" || name == "plumb_bob" || name == "rational_polynomial") return "radtan";
  if (name == "equi") return "equidistant";
  return name;
}

std::vector<double> read_distortion(const Section& camera, const std::string& model) {
  const std::string key =
      camera.has("distortion_coefficients") ? "distortion_coefficients" : "distortion_coeffs";
  if (model != "none") return camera.numbers(key);
  if (camera.has(key) && std::ranges::any_of(camera.numbers(key), [](double k) { return k != 0; })) {
    throw camera.error(key, "needs a distortion_model: radtan or equidistant");
  }
  return {};
}

Lens read_lens(const Section& camera) {
  const std::string distortion_model = read_distortion_model(camera);
  const KalibrName& name = read_model(camera, distortion_model);
  const std::vector<double> size = camera.numbers("resolution", 2);
  if (!std::ranges::all_of(size, [](double n) { return n >= 1 && n < 1e6 && n == std::floor(n); })) {
    throw camera.error("resolution", "must be the images' [width, height] in pixels");
  }
  const std::vector<double> numbers = camera.numbers("intrinsics", name.leading + 4);
  const auto k = numbers.begin() + name.leading;
  Intrinsics lens{name.model, static_cast<int>(size[0]), static_cast<int>(size[1]), k[0], k[1], k[2],
                  k[3],       {numbers.begin(), k}};
  std::ranges::copy(read_distortion(camera, distortion_model), std::back_inserter(lens.coefficients));
  try {
    return Lens(std::move(lens));
  } catch (const Error& problem) {
    throw Error(camera.place() + ": " + problem.what());
  }
}

std::optional<SE3> read_body_from_cam(const Section& camera) {
  if (camera.has("T_cam_imu")) return camera.pose("T_cam_imu").inverse();
  if (camera.has("T_imu_cam")) return camera.pose("T_imu_cam");
  if (camera.has("T_BS")) return camera.pose("T_BS");
  return std::nullopt;
}

SE3 read_previous_from_cam(const Section& previous, const Section& camera) {
  const std::optional<SE3> body_from_previous = read_body_from_cam(previous);
  const std::optional<SE3> body_from_cam = read_body_from_cam(camera);
  if (!body_from_previous || !body_from_cam) return camera.pose("T_cn_cnm1").inverse();
  SE3 through_body = body_from_previous->inverse() * *body_from_cam;
  if (!camera.has("T_cn_cnm1")) return through_body;

  const SE3 cam_from_previous = camera.pose("T_cn_cnm1");
  const SE3 gap = cam_from_previous * through_body;
  const double gap_deg = gap.so3().log().norm() * 180 / std::numbers::pi;
  const double gap_mm = gap.translation().norm() * 1000;
  if (gap_deg > 0.5 || gap_mm > 10) {
    throw camera.error("T_cn_cnm1", "contradicts the cameras' poses on the IMU by " +
                                        format_fixed(gap_deg, 1) + " degrees and " + format_fixed(gap_mm, 0) +
                                        " mm; delete either it or T_cam_imu / T_imu_cam");
  }
  return cam_from_previous.inverse();
}

Rig read_rig(const std::vector<Section>& cameras) {
  Rig rig{{read_lens(cameras.at(0)), SE3()}};
  for (std::size_t i = 1; i < cameras.size(); ++i) {
    const SE3 previous_from_cam = read_previous_from_cam(cameras[i - 1], cameras[i]);
    rig.push_back({read_lens(cameras[i]), rig.back().rig_from_cam * previous_from_cam});
  }
  return rig;
}

}  // namespace

Rig read_kalibr(const fs::path& path) {
  const Section file = load(path);
  if (!file.has("cam0"))
    throw Error(path.string() + " has no cam0, so it is not a Kalibr camchain; convert it to one");
  std::vector<Section> cameras{file.section("cam0")};
  while (cameras.size() < file.count_cameras()) {
    cameras.push_back(file.section("cam" + std::to_string(cameras.size())));
  }
  return read_rig(cameras);
}

Rig read_sensor_files(std::span<const fs::path> paths) {
  std::vector<Section> cameras;
  std::ranges::transform(paths, std::back_inserter(cameras), load);
  return read_rig(cameras);
}

bool is_sensor_file(const fs::path& path) { return load(path).has("T_BS"); }

}  // namespace anyrig
