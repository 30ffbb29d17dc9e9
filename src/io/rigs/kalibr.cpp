// Kalibr's camchain, and EuRoC's variant of it with one sensor.yaml for each camera.

#include <algorithm>
#include <numbers>

#include "io/kalibr_names.hpp"
#include "io/pose_matrix.hpp"
#include "io/rigs/datasets.hpp"
#include "io/rigs/formats.hpp"

namespace anyrig {
namespace {

const KalibrName& read_model(const Section& camera, const std::string& distortion) {
  const std::string model = camera.word("camera_model");
  const bool fits_any = distortion == "none" || (distortion == "fov" && model == "pinhole");
  for (const KalibrName& name : kKalibrNames) {
    if (name.camera_model == model && (fits_any || name.distortion_model == distortion)) return name;
  }
  throw Error(camera.place() + ": camera_model `" + model + "` with distortion_model `" + distortion +
              "` is not supported; use pinhole (radtan, equidistant or fov), omni (radtan), eucm, ds or " +
              "equirectangular");
}

std::string read_distortion_model(const Section& camera) {
  std::string name = camera.has("distortion_model") ? camera.word("distortion_model") : "none";
  if (name == "radial-tangential" || name == "plumb_bob" || name == "rational_polynomial") return "radtan";
  if (name == "equi") return "equidistant";
  return name;
}

Intrinsics read_lens(const Section& camera) {
  const std::string distortion = read_distortion_model(camera);
  const KalibrName& name = read_model(camera, distortion);
  const std::vector<double> size = camera.numbers("resolution", 2);
  const std::vector<double> numbers = camera.numbers("intrinsics", name.leading + 4);
  const auto k = numbers.begin() + name.leading;
  Intrinsics lens{name.model, 0, 0, k[0], k[1], k[2], k[3], {numbers.begin(), k}};
  set_size(lens, size[0], size[1], camera.place_of("resolution"));

  const std::string key = camera.first_of({"distortion_coefficients"}).value_or("distortion_coeffs");
  if (distortion == "fov") return lens_from_fov(lens, camera.numbers(key, 1)[0], camera.place());
  if (distortion != "none") {
    std::ranges::copy(camera.numbers(key), std::back_inserter(lens.coefficients));
  } else if (camera.has(key) && std::ranges::any_of(camera.numbers(key), [](double d) { return d != 0; })) {
    throw camera.error(key, "needs a distortion_model: radtan or equidistant");
  }
  return lens;
}

SE3 read_pose(const Section& camera, const std::string& key) {
  return pose_from_matrix(camera.numbers(key), camera.place_of(key));
}

// `gap` is the product of two poses that should be each other's inverse.
void check_agreement(const SE3& gap, const Section& camera, const std::string& key,
                     const std::string& other) {
  const double gap_deg = gap.so3().log().norm() * 180 / std::numbers::pi;
  const double gap_mm = gap.translation().norm() * 1000;
  if (gap_deg <= 0.5 && gap_mm <= 10) return;
  throw camera.error(key, "contradicts " + other + " by " + format_fixed(gap_deg, 1) + " degrees and " +
                              format_fixed(gap_mm, 0) + " mm; delete the one that is wrong");
}

std::optional<SE3> read_body_from_cam(const Section& camera) {
  const std::optional<std::string> key = camera.first_of({"T_imu_cam", "T_BS"});
  if (!camera.has("T_cam_imu")) return key ? std::optional(read_pose(camera, *key)) : std::nullopt;
  const SE3 cam_from_body = read_pose(camera, "T_cam_imu");
  if (key) check_agreement(cam_from_body * read_pose(camera, *key), camera, "T_cam_imu", *key);
  return cam_from_body.inverse();
}

SE3 read_previous_from_cam(const Section& previous, const Section& camera) {
  const std::optional<SE3> body_from_previous = read_body_from_cam(previous);
  const std::optional<SE3> body_from_cam = read_body_from_cam(camera);
  if (!body_from_previous || !body_from_cam) return read_pose(camera, "T_cn_cnm1").inverse();
  SE3 through_body = body_from_previous->inverse() * *body_from_cam;
  if (!camera.has("T_cn_cnm1")) return through_body;

  const SE3 cam_from_previous = read_pose(camera, "T_cn_cnm1");
  check_agreement(cam_from_previous * through_body, camera, "T_cn_cnm1",
                  "the cameras' poses on the IMU (T_cam_imu or T_imu_cam)");
  return cam_from_previous.inverse();
}

Calibration read_chain(const std::string& format, std::span<const Section> cameras) {
  Calibration calibration{format};
  SE3 first_from_cam;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    if (i > 0) first_from_cam *= read_previous_from_cam(cameras[i - 1], cameras[i]);
    calibration.cameras.push_back({.place = cameras[i].place(),
                                   .lens = read_lens(cameras[i]),
                                   .body_from_cam = first_from_cam,
                                   .topic = cameras[i].has("rostopic") ? cameras[i].text("rostopic") : ""});
  }
  return calibration;
}

}  // namespace

std::optional<Calibration> read_camchain(std::span<const Section> files) {
  const auto count = std::ranges::count_if(files[0].keys(), [](const std::string& key) {
    return key.starts_with("cam") && parse_integer(key.substr(3));
  });
  if (count == 0 || files.size() > 1) return std::nullopt;
  std::vector<Section> cameras;
  while (std::ssize(cameras) < count)
    cameras.push_back(files[0].section("cam" + std::to_string(cameras.size())));
  return read_chain("Kalibr", cameras);
}

std::optional<Calibration> read_euroc_sensors(std::span<const Section> files) {
  if (!std::ranges::all_of(files, [](const Section& file) { return file.has("T_BS"); })) return std::nullopt;
  return read_chain("EuRoC", files);
}

SE3 euroc_body_from_cam(const std::filesystem::path& sensor) {
  return read_pose(Section::load(sensor), "T_BS");
}

}  // namespace anyrig
