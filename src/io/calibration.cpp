#include "io/calibration.hpp"

#include <algorithm>

#include "geometry/error.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

constexpr double kMaxPlausibleSpacingM = 10;
constexpr double kMaxSpacingM = 1000;

double metres_per(const std::string& unit) {
  const std::string name = lower_case(unit);
  if (name == "m") return 1;
  if (name == "cm") return 0.01;
  if (name == "mm") return 0.001;
  const std::optional<double> metres = parse_number(unit);
  if (!metres || *metres <= 0)
    throw Error("--calib-unit must be m, cm, mm or the metres in one unit, such as 0.025; not `" + unit +
                "`");
  return *metres;
}

Lens lens_of(const std::string& place, Intrinsics lens, int width, int height) {
  lens.width = width;
  lens.height = height;
  try {
    return Lens(std::move(lens));
  } catch (const Error& problem) {
    throw Error(place + ": " + problem.what());
  }
}

// The distance of the furthest camera from the first, or not a number.
double spacing_of(const std::vector<CalibratedCamera>& cameras) {
  double spacing = 0;
  for (const CalibratedCamera& camera : cameras) {
    if (!camera.body_from_cam || !cameras[0].body_from_cam) continue;
    const Vec3 offset = camera.body_from_cam->translation() - cameras[0].body_from_cam->translation();
    spacing = std::isnan(offset.norm()) ? offset.norm() : std::max(spacing, offset.norm());
  }
  return spacing;
}

CalibratedCamera as_seen_in(const StreamInfo& stream, CalibratedCamera camera) {
  if (!stream.is_rectified || !camera.rectification) return camera;
  camera.lens = camera.rectification->lens;
  if (camera.body_from_cam) camera.body_from_cam->so3() *= camera.rectification->rectified_from_cam.inverse();
  return camera;
}

void check_size(const CalibratedCamera& camera, const StreamInfo& stream) {
  const Intrinsics& lens = camera.lens;
  const auto is_central = [](double at, int side) { return std::abs(at / side - 0.5) < 0.35; };
  if (lens.width == 0 ? is_central(lens.cx, stream.width) && is_central(lens.cy, stream.height)
                      : lens.width == stream.width && lens.height == stream.height) {
    return;
  }
  const std::string claim = lens.width == 0 ? "the principal point is at " + format_fixed(lens.cx, 0) + ", " +
                                                  format_fixed(lens.cy, 0)
                                            : "the resolution is " + size_text(lens.width, lens.height);
  const bool holds_a_pair = stream.width == 2 * lens.width && stream.height == lens.height;
  throw Error(camera.place + ": " + claim + ", but the images in " + stream.source.string() + " are " +
              size_text(stream.width, stream.height) +
              (holds_a_pair ? "; add --side-by-side if each holds two cameras"
                            : "; give a calibration made for this image size"));
}

}  // namespace

void settle(Calibration& calibration, const std::optional<std::string>& unit) {
  std::vector<CalibratedCamera>& cameras = calibration.cameras;
  for (CalibratedCamera& camera : cameras) {
    lens_of(camera.place, camera.lens, 1, 1);
    if (unit && camera.body_from_cam) camera.body_from_cam->translation() *= metres_per(*unit);
  }
  const double spacing = spacing_of(cameras);
  const std::string file = cameras.back().place;
  if (!std::isfinite(spacing) || (unit && spacing > kMaxSpacingM))
    throw Error(file + ": the cameras are over a kilometre apart; check their positions and --calib-unit");
  if (unit) calibration.warnings.clear();
  if (unit || spacing == 0 || (calibration.why_unitless.empty() && spacing <= kMaxPlausibleSpacingM)) return;

  calibration.why_unplaced =
      file + ": the cameras are " + format_fixed(spacing, 3) + " apart, " +
      (calibration.why_unitless.empty() ? "which is unlikely to be metres" : calibration.why_unitless) +
      "; name the unit with --calib-unit m, cm, mm or its length in metres";
  for (CalibratedCamera& camera : std::span(cameras).subspan(1)) camera.body_from_cam.reset();
}

Rig rig_for(const Calibration& calibration, std::span<const StreamInfo> streams) {
  const std::vector<CalibratedCamera>& listed = calibration.cameras;
  if (listed.size() < streams.size()) {
    throw Error(listed[0].place + " calibrates only " + std::to_string(listed.size()) + " of the " +
                std::to_string(streams.size()) +
                " cameras; add the others, or leave out their images or topics");
  }
  // KITTI's colour pair is cameras 2 and 3 of the dataset's own calibration, but 0 and 1 of one made for it.
  const bool by_number = streams.back().number < std::ssize(listed);

  Rig rig;
  SE3 first_from_body;
  for (const StreamInfo& stream : streams) {
    const CalibratedCamera camera = as_seen_in(stream, listed[by_number ? stream.number : rig.size()]);
    check_size(camera, stream);
    if (!camera.body_from_cam && streams.size() > 1) throw Error(calibration.why_unplaced);
    if (rig.empty()) first_from_body = camera.body_from_cam.value_or(SE3()).inverse();
    rig.push_back({lens_of(camera.place, camera.lens, stream.width, stream.height),
                   rig.empty() ? SE3() : first_from_body * *camera.body_from_cam});
  }
  return rig;
}

Rig read_calibration(std::span<const std::filesystem::path> paths) {
  const Calibration calibration = load_calibration(paths);
  std::vector<StreamInfo> streams;
  for (const CalibratedCamera& camera : calibration.cameras) {
    if (camera.lens.width == 0)
      throw Error(camera.place + " states no image size; give the images, and it as --calib");
    streams.push_back({.width = camera.lens.width,
                       .height = camera.lens.height,
                       .number = static_cast<int>(streams.size())});
  }
  return rig_for(calibration, streams);
}

}  // namespace anyrig
