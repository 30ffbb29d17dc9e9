// The cameras of a COLMAP model, as text or binary, and the rig that places them.

#include <algorithm>
#include <map>

#include "io/byte_reader.hpp"
#include "io/file.hpp"
#include "io/pose_matrix.hpp"
#include "io/rigs/formats.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// Its parameters are the focal lengths, cx, cy, and the first of the lens's coefficients.
struct Model {
  std::string_view name;
  std::size_t focal_lengths;
  std::size_t given;
  std::size_t needed;
  LensModel lens = LensModel::kPinhole;
};

// In the order of COLMAP's numbers for them.
constexpr std::array<Model, 10> kModels{{{"SIMPLE_PINHOLE", 1, 0, 0},
                                         {"PINHOLE", 2, 0, 0},
                                         {"SIMPLE_RADIAL", 1, 1, 4},
                                         {"RADIAL", 1, 2, 4},
                                         {"OPENCV", 2, 4, 4},
                                         {"OPENCV_FISHEYE", 2, 4, 4, LensModel::kKannalaBrandt},
                                         {"FULL_OPENCV", 2, 8, 8},
                                         {"FOV", 2, 1, 1},
                                         {"SIMPLE_RADIAL_FISHEYE", 1, 1, 4, LensModel::kKannalaBrandt},
                                         {"RADIAL_FISHEYE", 1, 2, 4, LensModel::kKannalaBrandt}}};

using Cameras = std::map<std::int64_t, CalibratedCamera>;  // by id

std::size_t parameter_count(const Model& model) { return model.focal_lengths + 2 + model.given; }

Error unsupported(const std::string& place) {
  return Error{
      place +
      ": this camera model is not supported; use OPENCV, FULL_OPENCV, OPENCV_FISHEYE or a simpler one"};
}

// `numbers` are the width, the height and the parameters. COLMAP puts the first pixel's centre at (0.5, 0.5).
CalibratedCamera make_camera(const Model& model, const std::vector<double>& numbers,
                             const std::string& place) {
  const auto centre = numbers.begin() + 2 + model.focal_lengths;
  Intrinsics lens{model.lens,
                  0,
                  0,
                  numbers[2],
                  centre[-1],
                  centre[0] - 0.5,
                  centre[1] - 0.5,
                  {centre + 2, numbers.end()}};
  set_size(lens, numbers[0], numbers[1], place);
  lens.coefficients.resize(model.name == "FOV" ? 0 : model.needed);
  return {place, model.name == "FOV" ? lens_from_fov(lens, numbers.back(), place) : lens};
}

void add(Cameras& cameras, std::int64_t id, const CalibratedCamera& camera) {
  if (!cameras.emplace(id, camera).second)
    throw Error(camera.place + ": camera " + std::to_string(id) + " appears twice; remove one");
}

Cameras read_text_cameras(const fs::path& path) {
  std::vector<Row> rows = read_rows(path);
  take_titles(rows);
  Cameras cameras;
  for (const Row& row : rows) {
    const std::optional<std::int64_t> id = parse_integer(row.fields[0]);
    const bool is_camera =
        id && row.fields.size() >= 7 && std::isalpha(static_cast<unsigned char>(row.fields[1][0])) != 0;
    if (!is_camera && cameras.empty()) break;
    if (!is_camera) throw Error(row.place + ": expected CAMERA_ID MODEL WIDTH HEIGHT PARAMS");
    const auto* const model = std::ranges::find(
        kModels, lower_case(row.fields[1]), [](const Model& m) { return lower_case(std::string(m.name)); });
    if (model == kModels.end()) throw unsupported(row.place);
    add(cameras, *id, make_camera(*model, row.numbers(2, 2 + parameter_count(*model)), row.place));
  }
  return cameras;
}

Cameras read_binary_cameras(std::string_view bytes, const std::string& file) {
  ByteReader in(bytes, file);
  Cameras cameras;
  for (auto count = in.read<std::uint64_t>(); count > 0; --count) {
    const auto id = in.read<std::uint32_t>();
    const auto model = in.read<std::uint32_t>();
    const std::string place = file + ", camera " + std::to_string(id);
    if (model >= kModels.size()) throw unsupported(place);
    std::vector<double> numbers;
    while (numbers.size() < 2) numbers.push_back(static_cast<double>(in.read<std::uint64_t>()));
    while (numbers.size() < 2 + parameter_count(kModels[model])) numbers.push_back(in.read<double>());
    add(cameras, id, make_camera(kModels[model], numbers, place));
  }
  return cameras;
}

// The first rig, from either kind of file, which hold the same fields. `in` reads one at a time.
template <class Fields>
void place_cameras(Fields& in, Cameras& cameras, const std::string& place) {
  in.integer();  // the rig's id
  const std::int64_t sensors = in.integer();
  for (std::int64_t sensor = 0; sensor < sensors; ++sensor) {
    const bool is_camera = in.is_camera();
    const auto camera = cameras.find(in.integer());
    if (is_camera && camera == cameras.end())
      throw Error(place + " has a camera that the model lacks; give the files of one model");
    std::optional<SE3> rig_from_sensor = sensor == 0 ? std::optional(SE3()) : std::nullopt;
    if (sensor > 0 && in.flag()) {
      std::array<double, 7> pose{};
      for (const int field : {6, 3, 4, 5, 0, 1, 2}) pose[field] = in.number();
      rig_from_sensor = pose_from_quaternion(pose, place).inverse();
    }
    if (is_camera) camera->second.body_from_cam = rig_from_sensor;
  }
}

struct TextFields {
  Row row;
  std::size_t position = 0;

  const std::string& word() {
    if (position == row.fields.size()) throw Error(row.place + " ends early; copy the file again");
    return row.fields[position++];
  }
  double number() {
    if (const std::optional<double> value = parse_number(word())) return *value;
    throw Error(row.place + ": field " + std::to_string(position) + " must be a finite number");
  }
  std::int64_t integer() { return std::llround(number()); }
  bool flag() { return number() != 0; }
  bool is_camera() { return lower_case(word()) == "camera"; }
};

struct BinaryFields {
  ByteReader in;

  double number() { return in.read<double>(); }
  std::int64_t integer() { return in.read<std::uint32_t>(); }
  bool flag() { return in.read<std::uint8_t>() != 0; }
  bool is_camera() { return integer() == 0; }
};

void read_rig(const fs::path& path, Cameras& cameras) {
  if (!fs::exists(path)) return;
  if (path.extension() == ".bin") {
    const std::string bytes = read_file(path);
    BinaryFields fields{ByteReader(bytes, path.string())};
    if (fields.in.read<std::uint64_t>() > 0) place_cameras(fields, cameras, path.string());
  } else if (const std::optional<Row> row = RowReader(path).next_data()) {
    TextFields fields{*row};
    place_cameras(fields, cameras, row->place);
  }
}

}  // namespace

std::optional<Calibration> read_colmap(const fs::path& path) {
  const std::string bytes = read_file(path);
  const bool is_binary = bytes.size() >= 8 && bytes.substr(4, 4) == std::string(4, '\0');  // a small count
  if (lower_case(path.stem().string()) == "rigs") return std::nullopt;
  Cameras cameras = is_binary ? read_binary_cameras(bytes, path.string()) : read_text_cameras(path);
  if (cameras.empty()) return std::nullopt;
  const fs::path rigs = path.parent_path() / (is_binary ? "rigs.bin" : "rigs.txt");
  read_rig(rigs, cameras);

  Calibration calibration{
      .format = "COLMAP",
      .why_unplaced = path.string() + " does not say how its cameras are mounted; put them in one rig in " +
                      rigs.string() + ", as COLMAP 3.12 and later can",
      .why_unitless = "in the arbitrary unit of a COLMAP model"};
  for (const auto& [id, camera] : cameras) calibration.cameras.push_back(camera);
  return calibration;
}

}  // namespace anyrig
