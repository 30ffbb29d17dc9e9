// The calibrations of other SLAM systems: ORB-SLAM 2 and 3, and Basalt.

#include <algorithm>

#include "io/pose_matrix.hpp"
#include "io/rigs/formats.hpp"

namespace anyrig {
namespace {

std::vector<double> numbers_named(const Section& section, const std::string& prefix,
                                  std::initializer_list<const char*> names) {
  std::vector<double> values;
  for (const char* name : names) values.push_back(section.number(prefix + name));
  return values;
}

Intrinsics pinhole_named(const Section& section, const std::string& prefix) {
  const std::vector<double> k = numbers_named(section, prefix, {"fx", "fy", "cx", "cy"});
  return {LensModel::kPinhole, 0, 0, k[0], k[1], k[2], k[3], {}};
}

Intrinsics read_orb_slam_lens(const Section& file, const std::string& prefix) {
  const std::string type = file.has("Camera.type") ? file.word("Camera.type") : "pinhole";
  Intrinsics lens = pinhole_named(file, prefix);
  if (file.has("Camera.width"))
    set_size(lens, file.number("Camera.width"), file.number("Camera.height"), file.place());
  if (type == "kannalabrandt8") {
    lens.model = LensModel::kKannalaBrandt;
    lens.coefficients = numbers_named(file, prefix, {"k1", "k2", "k3", "k4"});
  } else if (type == "pinhole" && file.has(prefix + "k1")) {
    lens.coefficients = numbers_named(file, prefix, {"k1", "k2", "p1", "p2"});
    if (file.has(prefix + "k3")) lens.coefficients.push_back(file.number(prefix + "k3"));
  } else if (type != "pinhole" && type != "rectified") {
    throw file.error("Camera.type", "must be PinHole, Rectified or KannalaBrandt8");
  }
  return lens;
}

// ORB-SLAM 2 lists the real cameras beside the rectified ones that it makes of them.
CalibratedCamera read_unrectified(const Section& file, const std::string& side) {
  return camera_of({file.place_of(side), file.number(side + ".width"), file.number(side + ".height"),
                    "radtan", file.numbers(side + ".D"), file.numbers(side + ".K", 9),
                    file.numbers(side + ".R", 9), file.numbers(side + ".P", 12)});
}

// An RGB-D camera's baseline is only a weight for its depth.
std::optional<double> read_baseline(const Section& file, double fx) {
  if (file.first_of({"DepthMapFactor", "RGBD.DepthMapFactor"})) return std::nullopt;
  if (!file.has("Stereo.b"))
    return file.has("Camera.bf") ? std::optional(file.number("Camera.bf") / fx) : std::nullopt;
  const double baseline = file.number("Stereo.b");
  if (file.has("Camera.bf") && std::abs(file.number("Camera.bf") / fx - baseline) > 0.01 * baseline)
    throw file.error("Stereo.b", "contradicts Camera.bf, which is it times fx; delete the one that is wrong");
  return baseline;
}

Intrinsics read_basalt_lens(const Section& camera, double width, double height) {
  const std::string type = camera.word("camera_type");
  const Section fields = camera.section("intrinsics");
  Intrinsics lens = pinhole_named(fields, "");
  set_size(lens, width, height, camera.place() + "'s resolution");
  const auto as = [&](LensModel model, std::initializer_list<const char*> names) {
    lens.model = model;
    lens.coefficients = numbers_named(fields, "", names);
    return lens;
  };
  if (type == "pinhole") return lens;
  if (type == "pinhole-radtan8")
    return as(LensModel::kPinhole, {"k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"});
  if (type == "kb4") return as(LensModel::kKannalaBrandt, {"k1", "k2", "k3", "k4"});
  if (type == "ds") return as(LensModel::kDoubleSphere, {"xi", "alpha"});
  if (type == "eucm") return as(LensModel::kExtendedUnified, {"alpha", "beta"});
  if (type == "fov") return lens_from_fov(lens, fields.number("w"), camera.place());
  if (type != "ucm")
    throw camera.error("camera_type", "must be pinhole, pinhole-radtan8, kb4, ds, eucm, ucm or fov");
  lens.model = LensModel::kExtendedUnified;
  lens.coefficients = {fields.number("alpha"), 1};
  return lens;
}

}  // namespace

std::optional<Calibration> read_orb_slam(std::span<const Section> files) {
  const Section& file = files[0];
  if (files.size() > 1 || !file.first_of({"Camera.fx", "Camera1.fx"})) return std::nullopt;
  if (file.has("LEFT.K"))
    return Calibration{"ORB-SLAM", {read_unrectified(file, "LEFT"), read_unrectified(file, "RIGHT")}};

  const Intrinsics left = read_orb_slam_lens(file, file.has("Camera1.fx") ? "Camera1." : "Camera.");
  Calibration calibration{"ORB-SLAM", {{file.place(), left, SE3()}}};
  if (const std::optional<std::string> key = file.first_of({"Stereo.T_c1_c2", "Tlr"})) {
    calibration.cameras.push_back({file.place(), read_orb_slam_lens(file, "Camera2."),
                                   pose_from_matrix(file.numbers(*key), file.place_of(*key))});
  } else if (const std::optional<double> baseline = read_baseline(file, left.fx)) {
    calibration.cameras.push_back({file.place(),
                                   file.has("Camera2.fx") ? read_orb_slam_lens(file, "Camera2.") : left,
                                   SE3::transX(*baseline)});
  }
  return calibration;
}

std::optional<Calibration> read_basalt(std::span<const Section> files) {
  if (files.size() > 1 || !files[0].has("value0")) return std::nullopt;
  const Section rig = files[0].section("value0");
  const std::vector<Section> lenses = rig.sections("intrinsics");
  const std::vector<Section> poses = rig.sections("T_imu_cam");
  if (poses.size() != lenses.size() || poses.empty()) {
    throw rig.error("T_imu_cam", "lists " + std::to_string(poses.size()) + " cameras, and intrinsics " +
                                     std::to_string(lenses.size()) + "; give one of each for every camera");
  }
  const std::vector<double> sizes = rig.numbers("resolution", 2 * lenses.size());
  Calibration calibration{"Basalt"};
  for (std::size_t i = 0; i < lenses.size(); ++i) {
    calibration.cameras.push_back(
        {lenses[i].place(), read_basalt_lens(lenses[i], sizes[2 * i], sizes[2 * i + 1]),
         pose_from_quaternion(numbers_named(poses[i], "", {"px", "py", "pz", "qx", "qy", "qz", "qw"}),
                              poses[i].place())});
  }
  return calibration;
}

}  // namespace anyrig
