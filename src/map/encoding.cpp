#include "map/encoding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "geometry/error.hpp"

namespace anyrig {
namespace {

static_assert(std::endian::native == std::endian::little);

// The fields of each structure, in stored order. One list serves both writing and reading.
auto fields(Intrinsics& x) {
  return std::tie(x.model, x.width, x.height, x.fx, x.fy, x.cx, x.cy, x.coefficients);
}
auto fields(Similarity& x) { return std::tie(x.rigid, x.scale); }
auto fields(AnchoredPoint& x) { return std::tie(x.anchor, x.direction, x.inverse_distance); }
auto fields(PointEstimate& x) { return std::tie(x.point, x.inverse_distance_sigma); }
auto fields(Appearance& x) { return std::tie(x.patch.pixels, x.patch.offset, x.direction_from_patch); }
auto fields(Landmark& x) {
  return std::tie(x.id, x.point, x.inverse_distance_sigma, x.appearance, x.rgb, x.borrowed);
}
auto fields(Observation& x) { return std::tie(x.landmark, x.pixel, x.whitening, x.inverse_range_per_m); }
auto fields(View& x) {
  return std::tie(x.camera, x.time_ns, x.rig_from_cam, x.observations, x.descriptors, x.place);
}
auto fields(Frame& x) { return std::tie(x.time_ns, x.odom_from_rig, x.velocity, x.units_per_m, x.views); }
auto fields(Keyframe& x) { return std::tie(static_cast<Frame&>(x), x.id, x.scale_sigma, x.provisional); }
auto fields(LocalFrame& x) { return std::tie(x.reference, x.reference_from_rig, x.frame); }
auto fields(Source& x) { return std::tie(x.inputs, x.depth, x.depth_units_per_m, x.fps); }
auto fields(RunStart& x) { return std::tie(x.rig, x.trust, x.clock_offsets_s, x.source, x.unit_is_spacing); }
auto fields(Submap& x) {
  return std::tie(x.rig, x.piece, x.scale_source, x.keyframes, x.landmarks, x.frames);
}
auto fields(std::pair<LandmarkId, LandmarkId>& x) { return std::tie(x.first, x.second); }
auto fields(Loop& x) {
  return std::tie(x.old_keyframe, x.new_keyframe, x.old_from_new, x.information, x.same_landmarks);
}
auto fields(Rejection& x) { return std::tie(x.old_keyframe, x.new_keyframe, x.reason); }
auto fields(Solution::Pose& x) { return std::tie(x.keyframe, x.world_from_rig); }
auto fields(Solution::Point& x) { return std::tie(x.landmark, x.in_world); }
auto fields(Solution::CameraChange& x) {
  return std::tie(x.old_from_new_mount, x.clock_offset_s, x.internal_sigma, x.mount_sigma);
}
auto fields(Solution& x) { return std::tie(x.rig, x.cameras, x.scale_sigma, x.refined, x.poses, x.points); }
auto fields(Grid& x) { return std::tie(x.width, x.height, x.focal, x.centre); }
auto fields(DepthImage& x) { return std::tie(x.keyframe, x.rig_from_cam, x.grid, x.cells); }
auto fields(SubmapDepth& x) { return std::tie(x.images); }

template <typename T>
concept Structure = requires(T value) { fields(value); };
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
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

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

  template <typename T>
  void get(T& value) {
    if constexpr (Structure<T>) {
      std::apply([&](auto&... field) { (get(field), ...); }, fields(value));
    } else {
      std::memcpy(static_cast<void*>(&value), take_bytes(sizeof value).data(), sizeof value);
      if constexpr (Matrix<T>) require(value.allFinite(), "a number is not finite");
      if constexpr (std::is_floating_point_v<T>) require(!std::isnan(value), "a number is not finite");
    }
  }
  template <typename T>
  void get(std::vector<T>& values) {
    const auto count = take<std::uint32_t>();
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
}

void check(const Loop& loop) { require(loop.old_from_new.scale > 0, "a scale is not positive"); }

void check(const Rejection& rejection) {
  require(rejection.reason <= RejectionReason::kTooFarForDrift, "its reason is unknown");
}

void check(const Solution& solution) {
  require(solution.cameras.empty() || solution.cameras.size() == solution.rig.size(),
          "its changes do not match its cameras");
  for (const Solution::Pose& pose : solution.poses)
    require(pose.world_from_rig.scale > 0, "a scale is not positive");
}

void check(const Submap& submap) {
  require(submap.scale_source <= ScaleSource::kRigMotion, "the source of scale is unknown");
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

Record decode(std::size_t kind, std::string_view bytes) {
  Reader reader(bytes);
  Record record = take_record(kind, reader);
  require(reader.is_finished(), "it has bytes to spare");
  std::visit([](const auto& content) { check(content); }, record);
  return record;
}

}  // namespace anyrig
