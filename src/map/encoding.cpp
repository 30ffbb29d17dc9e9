#include "map/encoding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "geometry/error.hpp"
#include "map/fields.hpp"

namespace anyrig {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename T>
concept Matrix = std::derived_from<T, Eigen::PlainObjectBase<T>>;

class Writer {
 public:
  template <typename T>
  void put(const T& value) {
    if constexpr (Structure<T>) {
      std::apply([&](const auto&... field) { (put(field), ...); }, fields(const_cast<T&>(value)));
    } else {
      static_assert(Matrix<T> || std::is_floating_point_v<T> || std::has_unique_object_representations_v<T>);
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
  }
  template <typename T>
  void put(const std::vector<T>& values) {
    put(static_cast<std::uint32_t>(values.size()));
    for (const T& value : values) put(value);
  }
  template <typename T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  void put(const std::string& text) {
    put(static_cast<std::uint32_t>(text.size()));
    bytes += text;
  }
  void put(SinceVersion /*marker*/) {}
  void put(const SE3& pose) { put(pose.params().eval()); }
  void put(const Camera& camera) {
    put(camera.lens.intrinsics());
    put(camera.rig_from_cam);
  }

  std::string bytes;
};

void require(bool condition, const char* problem) {
  if (!condition) throw Error(problem);
}

class Reader {
 public:
  Reader(std::string_view bytes, int version) : rest_(bytes), version_(version) {}

  template <typename T>
  T take() {
    T value;
    get(value);
    return value;
  }

  bool is_finished() const { return rest_.empty(); }

 private:
  std::string_view take_bytes(std::size_t count) {
    require(rest_.size() >= count, "it ends early");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  // Whether more fields follow.
  template <typename T>
  bool get_field(T& value) {
    if constexpr (std::is_same_v<T, const SinceVersion>) {
      return version_ >= value.version;
    } else {
      get(value);
      return true;
    }
  }

  template <typename T>
  void get(T& value) {
    if constexpr (Structure<T>) {
      std::apply([&](auto&... field) { return (get_field(field) && ...); }, fields(value));
    } else {
      std::memcpy(static_cast<void*>(&value), take_bytes(sizeof value).data(), sizeof value);
      if constexpr (Matrix<T>) require(value.allFinite(), "a number is not finite");
      if constexpr (std::is_floating_point_v<T>) require(!std::isnan(value), "a number is not finite");
    }
  }
  template <typename T>
  void get(std::vector<T>& values) {
    // Version 1 had no merges, and so no count of a solution's runs.
    const auto count = std::is_same_v<T, Solution::Run> && version_ == 1 ? 1 : take<std::uint32_t>();
    values.reserve(
        std::min<std::size_t>(count, rest_.size() / sizeof(T)));  // a false count must not claim memory
    while (values.size() < count) get(values.emplace_back());
  }
  template <typename T>
  void get(std::optional<T>& value) {
    if (take<bool>()) get(value.emplace());
  }
  void get(bool& value) { value = take<std::uint8_t>() != 0; }
  void get(std::string& text) { text = take_bytes(take<std::uint32_t>()); }
  void get(SE3& pose) {
    const auto numbers = take<Eigen::Matrix<double, 7, 1>>();
    require(std::abs(numbers.head<4>().norm() - 1) < 1e-6, "a rotation is not a unit quaternion");
    std::ranges::copy(numbers, pose.data());
  }
  void get(Rig& rig) {
    const auto count = take<std::uint32_t>();
    require(count >= 1 && count <= kMaxCameras, "a rig has no cameras, or too many");
    while (rig.size() < count) rig.push_back({Lens(take<Intrinsics>()), take<SE3>()});
  }

  std::string_view rest_;
  int version_;
};

void check(const Frame& frame, const Rig& rig) {
  require(!frame.views.empty() && frame.units_per_m > 0, "a frame has no images or no unit");
  for (const View& view : frame.views) {
    require(view.camera >= 0 && view.camera < std::ssize(rig),
            "an image is from a camera that the rig lacks");
    require(view.descriptors.empty() || view.descriptors.size() == view.observations.size(),
            "descriptors do not match their observations");
  }
}

void check(const RunStart& start) {
  require(start.trust <= CalibrationTrust::kGuessed, "the trust in its calibration is unknown");
  require(start.clock_offsets_s.empty() || start.clock_offsets_s.size() == start.rig.size(),
          "its clock offsets do not match its cameras");
  require(start.name.empty() || is_robot_name(start.name), "its robot has a name that no file could have");
  require(std::abs(start.place_model.threshold) < 1, "its place model has an impossible threshold");
}

void check(const Merge& merge) { require(merge.runs > 0, "it merges nothing"); }

void check(const Loop& loop) { require(loop.old_from_new.scale > 0, "a scale is not positive"); }

void check(const Rejection& rejection) {
  require(rejection.reason <= RejectionReason::kPicturesDisagree, "its reason is unknown");
}

void check(const Solution& solution) {
  require(!solution.runs.empty(), "it solves no run");
  for (const Solution::Run& run : solution.runs)
    require(run.cameras.empty() || run.cameras.size() == run.rig.size(),
            "its changes do not match its cameras");
  for (const Solution::Pose& pose : solution.poses)
    require(pose.world_from_rig.scale > 0, "a scale is not positive");
}

void check(const Submap& submap) {
  require(submap.scale_source <= ScaleSource::kNetwork, "the source of scale is unknown");
  for (const Keyframe& keyframe : submap.keyframes) check(keyframe, submap.rig);
  for (const LocalFrame& local : submap.frames) check(local.frame, submap.rig);
  require(std::ranges::equal(observed_landmarks(submap.keyframes), submap.landmarks, {}, {}, &Landmark::id),
          "its landmarks are not those observed");
}

void check(const SubmapDepth& depth) {
  constexpr int kMaxSide = 4096;
  for (const DepthImage& image : depth.images) {
    const auto& [width, height, focal, centre] = image.grid;
    require(std::min(width, height) > 0 && std::max(width, height) <= kMaxSide && focal > 0 &&
                std::isfinite(focal),
            "a depth image has an impossible grid");
  }
}

template <std::size_t kKind = 0>
Record take_record(std::size_t kind, Reader& reader) {
  if constexpr (kKind == std::variant_size_v<Record>) {
    throw Error("its kind is unknown");
  } else {
    return kind == kKind ? reader.take<std::variant_alternative_t<kKind, Record>>()
                         : take_record<kKind + 1>(kind, reader);
  }
}

}  // namespace

std::string encode(const Record& record) {
  Writer writer;
  std::visit([&](const auto& content) { writer.put(content); }, record);
  return std::move(writer.bytes);
}

Record decode(std::size_t kind, std::string_view bytes, int version) {
  Reader reader(bytes, version);
  Record record = take_record(kind, reader);
  require(reader.is_finished(), "it has bytes to spare");
  std::visit([](const auto& content) { check(content); }, record);
  return record;
}

}  // namespace anyrig
