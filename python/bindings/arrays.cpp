#include "arrays.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "geometry/error.hpp"
#include "io/calibration.hpp"
#include "io/pose_matrix.hpp"
#include "io/text.hpp"
#include "pipeline/summary.hpp"

namespace anyrig::python {
namespace {

LensModel model_named(const std::string& name) {
  std::string names;
  for (int number = 0; number <= static_cast<int>(LensModel::kEquirectangular); ++number) {
    const auto model = static_cast<LensModel>(number);
    if (name_of(model) == name) return model;
    names += (names.empty() ? "" : ", ") + std::string(name_of(model));
  }
  throw Error("there is no lens model '" + name + "'; choose from " + names);
}

CalibratedCamera camera_of(nb::handle camera, const std::string& place) {
  const auto number = [&](const char* name) { return nb::cast<double>(camera.attr(name)); };
  const auto numbers = [&](const char* name) {
    return nb::cast<std::vector<double>>(nb::module_::import_("numpy").attr("ravel")(camera.attr(name)));
  };
  return {place,
          {model_named(nb::cast<std::string>(camera.attr("model"))), nb::cast<int>(camera.attr("width")),
           nb::cast<int>(camera.attr("height")), number("fx"), number("fy"), number("cx"), number("cy"),
           numbers("coefficients")},
          pose_from_matrix(numbers("cam_from_cam0"), place + ": cam_from_cam0").inverse()};
}

nb::tuple arrays_of(const Trajectory& poses) {
  const auto times = [&](TimeNs* next) { std::ranges::transform(poses, next, &TimedPose::time_ns); };
  const auto matrices = [&](double* next) {
    for (const TimedPose& pose : poses)
      next = std::ranges::copy(pose.world_from_rig.matrix().reshaped<Eigen::RowMajor>().eval(), next).out;
  };
  return nb::make_tuple(array_of<TimeNs>({poses.size()}, times),
                        array_of<double>({poses.size(), 4, 4}, matrices));
}

template <typename Number, typename Triple>
nb::object triples_of(std::span<const ColouredPoint> cloud, Triple ColouredPoint::* field) {
  return array_of<Number>({cloud.size(), 3}, [&](Number* next) {
    for (const ColouredPoint& point : cloud) next = std::copy_n((point.*field).data(), 3, next);
  });
}

}  // namespace

nb::object array_of(const Eigen::Ref<const Eigen::MatrixXd>& matrix) {
  const auto fill = [&](double* next) {
    for (Eigen::Index i = 0; i < matrix.size(); ++i) next[i] = matrix(i / matrix.cols(), i % matrix.cols());
  };
  const std::size_t rows = matrix.rows();
  const std::size_t columns = matrix.cols();
  return columns == 1 ? array_of<double>({rows}, fill) : array_of<double>({rows, columns}, fill);
}

cv::Mat view_of(const Pixels& pixels, const Rig& rig, std::size_t camera) {
  const Lens& lens = rig.at(camera).lens;
  const int channels = pixels.ndim() == 3 && pixels.shape(2) == 3 ? 3 : 1;
  if (pixels.ndim() != (channels == 3 ? 3 : 2) || std::cmp_not_equal(pixels.shape(0), lens.height()) ||
      std::cmp_not_equal(pixels.shape(1), lens.width())) {
    std::string shape;
    for (std::size_t i = 0; i < pixels.ndim(); ++i)
      shape += (i > 0 ? ", " : "") + std::to_string(pixels.shape(i));
    throw Error("an array for camera " + std::to_string(camera) + " has the shape (" + shape +
                "), but its calibration is for grey or BGR images of " +
                size_text(lens.width(), lens.height()) + " pixels");
  }
  const int type = pixels.dtype() == nb::dtype<std::uint8_t>()    ? CV_8U
                   : pixels.dtype() == nb::dtype<std::uint16_t>() ? CV_16U
                   : pixels.dtype() == nb::dtype<float>()         ? CV_32F
                                                                  : -1;
  if (type < 0 || pixels.stride(0) < std::int64_t{lens.width()} * channels || pixels.stride(1) != channels ||
      pixels.stride(pixels.ndim() - 1) != 1)
    throw Error("an array for camera " + std::to_string(camera) + " cannot be read in place; pass a copy");
  return {lens.height(), lens.width(), CV_MAKETYPE(type, channels), const_cast<void*>(pixels.data()),
          pixels.stride(0) * pixels.itemsize()};
}

Rig rig_of(nb::handle calibration) {
  if (std::vector<std::filesystem::path> paths; nb::try_cast(calibration, paths))
    return read_calibration(paths);
  Calibration given;
  std::vector<StreamInfo> streams;
  for (const nb::handle camera : calibration) {
    const int number = static_cast<int>(streams.size());
    const Intrinsics& lens =
        given.cameras.emplace_back(camera_of(camera, "camera " + std::to_string(number))).lens;
    streams.push_back({.width = lens.width, .height = lens.height, .number = number});
  }
  settle(given, "m");
  return rig_for(given, streams);
}

nb::list cameras_of(const Rig& rig) {
  nb::list cameras;
  for (const Camera& camera : rig) {
    const Intrinsics& lens = camera.lens.intrinsics();
    cameras.append(nb::make_tuple(lens.width, lens.height, lens.fx, lens.fy, lens.cx, lens.cy,
                                  name_of(lens.model), lens.coefficients,
                                  array_of(camera.rig_from_cam.inverse().matrix())));
  }
  return cameras;
}

nb::dict map_of(const Results& results, bool unit_is_spacing, std::span<const Robot> robots) {
  nb::list pieces;
  for (const Trajectory& piece : results.pieces) pieces.append(arrays_of(piece));
  if (results.pieces.empty()) pieces.append(arrays_of({}));
  nb::dict named;
  for (const Robot& robot : robots) {
    const auto piece = std::ranges::find(robot.pieces, results.group, &Robot::Piece::group);
    if (piece != robot.pieces.end()) named[robot.name.c_str()] = arrays_of(piece->poses);
  }
  const bool has_normals = !results.cloud.empty() && !results.cloud.front().normal.isZero(0);
  nb::dict map;
  map["pieces"] = pieces;
  map["robots"] = named;
  map["cameras"] = cameras_of(results.cameras.rig);
  map["points"] = triples_of<float>(results.cloud, &ColouredPoint::position);
  map["colours"] = triples_of<std::uint8_t>(results.cloud, &ColouredPoint::rgb);
  map["normals"] = has_normals ? triples_of<float>(results.cloud, &ColouredPoint::normal) : nb::none();
  map["is_metric"] = results.scale_source != ScaleSource::kUnobservable && !unit_is_spacing;
  map["loops"] = results.loops;
  return map;
}

}  // namespace anyrig::python
