// The only file that includes Rerun. It is built into a module, so that other runs never load it.

#include <rerun/archetypes/clear.hpp>
#include <rerun/archetypes/encoded_image.hpp>
#include <rerun/archetypes/line_strips3d.hpp>
#include <rerun/archetypes/pinhole.hpp>
#include <rerun/archetypes/points2d.hpp>
#include <rerun/archetypes/points3d.hpp>
#include <rerun/archetypes/transform3d.hpp>
#include <rerun/archetypes/view_coordinates.hpp>
#include <rerun/recording_stream.hpp>

#include "geometry/error.hpp"
#include "view/view_sink.hpp"

namespace anyrig {
namespace {

namespace shapes = rerun::archetypes;
using rerun::components::Color;
using rerun::components::Radius;
using rerun::datatypes::Vec3D;

Vec3D converted(const Vec3f& point) { return {point.x(), point.y(), point.z()}; }

shapes::Transform3D converted(const SE3& pose) {
  const Eigen::Matrix3f rotation = pose.rotationMatrix().cast<float>();
  return shapes::Transform3D::from_translation_mat3x3(converted(pose.translation().cast<float>().eval()),
                                                      rerun::datatypes::Mat3x3(rotation.data()));
}

class RerunSink final : public ViewSink {
 public:
  explicit RerunSink(std::string target) : target_(std::move(target)) {
    check(is_file() ? stream_.save(target_) : stream_.connect_grpc(target_));
    check(stream_.try_log_static("world", shapes::ViewCoordinates::RDF));
  }

  void mount_camera(const std::string& entity, const SE3& parent_from_cam, const Intrinsics& lens) override {
    const Eigen::Matrix3f image_from_cam =
        Mat3{{lens.fx, 0, lens.cx + kHalfPixel}, {0, lens.fy, lens.cy + kHalfPixel}, {0, 0, 1}}.cast<float>();
    check(stream_.try_log_static(entity, converted(parent_from_cam),
                                 shapes::Pinhole(rerun::datatypes::Mat3x3(image_from_cam.data()))
                                     .with_resolution(lens.width, lens.height)));
  }

  void set_time(TimeNs time_ns) override { stream_.set_time_duration_nanos("time", time_ns); }

  void set_pose(const std::string& entity, const SE3& parent_from_entity) override {
    check(stream_.try_log(entity, converted(parent_from_entity)));
  }

  void set_image(const std::string& entity, std::span<const std::uint8_t> jpeg) override {
    const auto bytes = rerun::Collection<std::uint8_t>::borrow(jpeg.data(), jpeg.size());
    check(stream_.try_log(entity,
                          shapes::EncodedImage::from_bytes(bytes, rerun::components::MediaType::jpeg())));
  }

  void set_pixels(const std::string& entity, std::span<const Vec2f> pixels) override {
    std::vector<rerun::components::Position2D> positions;
    for (const Vec2f& pixel : pixels) positions.emplace_back(pixel.x() + kHalfPixel, pixel.y() + kHalfPixel);
    check(stream_.try_log(
        entity,
        shapes::Points2D(positions).with_colors(Color(60, 230, 130)).with_radii(Radius::ui_points(2))));
  }

  void set_points(const std::string& entity, std::span<const ColouredPoint> points) override {
    std::vector<rerun::components::Position3D> positions;
    std::vector<Color> colours;
    for (const ColouredPoint& point : points) {
      positions.emplace_back(converted(point.position));
      colours.emplace_back(point.rgb[0], point.rgb[1], point.rgb[2]);
    }
    check(stream_.try_log(entity,
                          shapes::Points3D(positions).with_colors(colours).with_radii(Radius::ui_points(1))));
  }

  void set_path(const std::string& entity, std::span<const Vec3f> positions) override {
    std::vector<Vec3D> corners;
    for (const Vec3f& position : positions) corners.push_back(converted(position));
    const rerun::components::LineStrip3D strip(corners);
    check(stream_.try_log(entity, shapes::LineStrips3D(strip).with_colors(Color(59, 130, 246))));
  }

  void clear(const std::string& entity) override { check(stream_.try_log(entity, shapes::Clear::RECURSIVE)); }

  void flush() override {
    const rerun::Error error = stream_.flush_blocking(kFlushTimeoutS);
    if (is_file()) check(error);  // closing a viewer is no failure of the run
  }

 private:
  static constexpr float kHalfPixel = 0.5;  // Rerun's (0, 0) is the first pixel's corner
  static constexpr float kFlushTimeoutS = 30;

  bool is_file() const { return target_.ends_with(".rrd"); }

  void check(const rerun::Error& error) const {
    if (error.is_err())
      throw Error("cannot stream to " + target_ + ": " + error.description + "; check what --view names");
  }

  std::string target_;
  rerun::RecordingStream stream_{"anyrig"};
};

}  // namespace

ViewSink* anyrig_open_rerun(const std::string& target) { return new RerunSink(target); }

}  // namespace anyrig
