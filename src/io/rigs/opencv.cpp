// OpenCV's FileStorage, under the names that its samples and tutorials use, and ROS's camera_info, which is
// OpenCV's model too.

#include <algorithm>

#include "io/pose_matrix.hpp"
#include "io/rigs/formats.hpp"

namespace anyrig {
namespace {

constexpr std::array kNoShift{0.0, 0.0, 0.0};

bool is_zero(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return value == 0; });
}

// The matrices describe the whole sensor, of which the images are a part, binned.
void crop_and_bin(Intrinsics& lens, const CameraInfo& info) {
  const auto [left, top, width, height] = info.roi;
  const double x_step = std::max(info.binning[0], 1.0);
  const double y_step = std::max(info.binning[1], 1.0);
  set_size(lens, std::floor((width > 0 ? width : info.width) / x_step),
           std::floor((height > 0 ? height : info.height) / y_step), info.place);
  lens.fx /= x_step;
  lens.fy /= y_step;
  lens.cx = (lens.cx - left - (x_step - 1) / 2) / x_step;
  lens.cy = (lens.cy - top - (y_step - 1) / 2) / y_step;
}

// As the calibrator saves it, or as `rostopic echo` prints it.
CameraInfo read_info(const Section& file) {
  const auto key = [&](const char* saved, const char* printed) {
    return file.first_of({printed}).value_or(saved);
  };
  CameraInfo info{file.place(),
                  file.number(key("image_width", "width")),
                  file.number(key("image_height", "height")),
                  file.has("distortion_model") ? file.text("distortion_model") : "plumb_bob",
                  file.numbers(key("distortion_coefficients", "D")),
                  file.numbers(key("camera_matrix", "K"), 9),
                  file.numbers(key("rectification_matrix", "R"), 9),
                  file.numbers(key("projection_matrix", "P"), 12)};
  if (file.has("binning_x")) info.binning = {file.number("binning_x"), file.number("binning_y")};
  if (file.has("roi")) {
    const Section roi = file.section("roi");
    info.roi = {roi.number("x_offset"), roi.number("y_offset"), roi.number("width"), roi.number("height")};
  }
  return info;
}

// The fields of one or two files, which may repeat each other.
class Storage {
 public:
  explicit Storage(std::span<const Section> files) : files_(files) {}

  // Empty if no file has one of the keys. A count of 0 takes any.
  std::vector<double> numbers(std::initializer_list<std::string> keys, std::size_t count = 0) const {
    std::vector<double> found;
    for (const Section& file : files_) {
      const std::optional<std::string> key = file.first_of(keys);
      if (!key) continue;
      const std::vector<double> values = count > 0 ? file.numbers(*key, count) : file.numbers(*key);
      const auto agree = [](double a, double b) { return std::abs(a - b) <= 1e-5 * (1 + std::abs(a)); };
      if (!found.empty() && !std::ranges::equal(found, values, agree)) {
        throw file.error(*key, "contradicts the one in " + files_[0].place() +
                                   "; give the files of one stereo calibration, with K1, K2, R and T");
      }
      found = values;
    }
    return found;
  }

  const Section* file_with(const std::string& key) const {
    const auto file = std::ranges::find_if(files_, [&](const Section& f) { return f.has(key); });
    return file != files_.end() ? &*file : nullptr;
  }

  const std::string& place() const { return files_.back().place(); }

 private:
  std::span<const Section> files_;
};

// cv::fisheye writes four coefficients and no sign of itself; cv::calibrateCamera writes at least five.
std::string read_model(const Storage& storage, std::span<const double> coefficients) {
  if (const Section* file = storage.file_with("distortion_model")) return file->text("distortion_model");
  if (const Section* file = storage.file_with("fisheye_model"))
    return file->number("fisheye_model") != 0 ? "equidistant" : "radtan";
  if (coefficients.size() != 4 || is_zero(coefficients)) return "radtan";
  throw Error(storage.place() +
              ": four distortion coefficients may be a fisheye's k1 k2 k3 k4 or a pinhole's " +
              "k1 k2 p1 p2; add the field distortion_model, with equidistant or radtan");
}

// `n` is the camera's number in a pair, or empty.
std::optional<CalibratedCamera> read_camera(const Storage& storage, const std::string& n) {
  const std::string side = n == "1" ? "left" : n == "2" ? "right" : "";
  const std::vector<double> k = storage.numbers(
      {"K" + n, "M" + n, "cameraMatrix" + n, "camera_matrix" + n, "camera_matrix_" + side, "K_" + side}, 9);
  if (k.empty()) return std::nullopt;
  const std::vector<double> d =
      storage.numbers({"D" + n, "distCoeffs" + n, "dist_coeffs" + n, "distortion_coefficients" + n,
                       "distortion_coefficients_" + side, "dist_coeffs_" + side, "D_" + side});
  if (d.empty()) throw Error(storage.place() + ": D" + n + " is missing; add the distortion coefficients");
  CalibratedCamera camera{storage.place(), lens_from_matrix(k, read_model(storage, d), d, storage.place())};

  std::vector<double> size = storage.numbers({"imageSize", "image_size"}, 2);
  if (const Section* file = storage.file_with("image_width"))
    size = {file->number("image_width"), file->number("image_height")};
  if (!size.empty()) set_size(camera.lens, size[0], size[1], storage.place());
  return camera;
}

// Returns the length of the baseline in the projection matrix.
double read_rectification(const Storage& storage, const std::string& n, CalibratedCamera& camera) {
  const std::vector<double> r = storage.numbers({"R" + n}, 9);
  const std::vector<double> p = storage.numbers({"P" + n}, 12);
  if (r.empty() || p.empty()) return 0;
  const CalibratedCamera rectified = camera_from_projection(p, storage.place() + ": P" + n);
  camera.rectification = {rectified.lens, pose_from_parts(r, kNoShift, storage.place() + ": R" + n).so3()};
  return rectified.body_from_cam->translation().norm();
}

void place_pair(const Storage& storage, Calibration& pair) {
  const std::vector<double> r = storage.numbers({"R"}, 9);
  const std::vector<double> t = storage.numbers({"T"}, 3);
  pair.why_unplaced = storage.place() + " has no R and T; give the file of extrinsics too";
  if (r.empty() || t.empty()) return;
  pair.cameras[1].body_from_cam = pose_from_parts(r, t, storage.place() + ": R").inverse();

  const double length = pair.cameras[1].body_from_cam->translation().norm();
  read_rectification(storage, "1", pair.cameras[0]);
  const double rectified_length = read_rectification(storage, "2", pair.cameras[1]);
  if (rectified_length > 0 && std::abs(rectified_length - length) > 0.01 * length) {
    throw Error(storage.place() + ": T is " + format_fixed(length, 4) + " long, which contradicts the " +
                format_fixed(rectified_length, 4) + " in P2; delete P2, or correct T");
  }

  // No pair is as narrow as one centimetre or one square of its chessboard.
  const Section* const board = storage.file_with("square_size");
  if (length >= 1 || (board != nullptr && board->number("square_size") >= 1)) {
    pair.why_unitless = "in the unit of the chessboard's squares, which OpenCV does not record";
  } else if (board == nullptr) {
    pair.warnings.push_back(storage.place() + " states no unit, and its baseline of " +
                            format_fixed(length, 3) +
                            " was taken as metres; confirm or change that with --calib-unit");
  }
}

}  // namespace

CalibratedCamera camera_of(const CameraInfo& info) {
  if (is_zero(info.k)) throw Error(info.place + ": the camera matrix is all zero; calibrate the camera");
  CalibratedCamera camera{info.place, lens_from_matrix(info.k, info.distortion_model, info.d, info.place),
                          SE3()};
  crop_and_bin(camera.lens, info);
  if (is_zero(info.p)) return camera;

  CalibratedCamera rectified = camera_from_projection(info.p, info.place);
  crop_and_bin(rectified.lens, info);
  const SE3 rectified_from_cam =
      is_zero(info.r) ? SE3() : pose_from_parts(info.r, kNoShift, info.place + ": the rectification matrix");
  camera.body_from_cam = *rectified.body_from_cam * rectified_from_cam;
  camera.rectification = {rectified.lens, rectified_from_cam.so3()};
  return camera;
}

bool form_a_pair(const CalibratedCamera& a, const CalibratedCamera& b) {
  return a.rectification && b.rectification &&
         a.body_from_cam->translation() != b.body_from_cam->translation() &&
         std::abs(a.rectification->lens.fy / b.rectification->lens.fy - 1) < 1e-4;
}

std::optional<Calibration> read_camera_infos(std::span<const Section> files) {
  const auto is_info = [](const Section& file) {
    return file.has("projection_matrix") || (file.has("P") && file.has("distortion_model"));
  };
  if (!std::ranges::all_of(files, is_info)) return std::nullopt;
  Calibration calibration{"ROS camera_info"};
  for (const Section& file : files) {
    CalibratedCamera& camera = calibration.cameras.emplace_back(camera_of(read_info(file)));
    if (calibration.cameras.size() == 1 || form_a_pair(calibration.cameras[0], camera)) continue;
    camera.body_from_cam.reset();
    calibration.why_unplaced = files[0].place() + " and " + file.place() +
                               " were not calibrated as a pair: their projection matrices need one focal " +
                               "length, and one needs a baseline; calibrate the cameras together";
  }
  return calibration;
}

std::optional<Calibration> read_opencv(std::span<const Section> files) {
  const Storage storage(files);
  std::optional<CalibratedCamera> first = read_camera(storage, "1");
  if (!first) first = read_camera(storage, "");
  if (!first && storage.file_with("R") != nullptr && storage.file_with("T") != nullptr)
    throw Error(storage.place() + " has R and T, but no camera matrices; give the file of intrinsics too");
  if (!first) return std::nullopt;
  first->body_from_cam = SE3();
  Calibration calibration{"OpenCV", {*first}};
  if (const std::optional<CalibratedCamera> second = read_camera(storage, "2")) {
    calibration.cameras.push_back(*second);
    place_pair(storage, calibration);
  }
  return calibration;
}

}  // namespace anyrig
