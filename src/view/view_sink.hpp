#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "geometry/lens.hpp"
#include "io/ply.hpp"

namespace anyrig {

// Where a viewer's pictures go. An entity is a path such as "world/rig"; it lies in its parent's frame, and
// shows what it was last given. All calls throw Error.
class ViewSink {
 public:
  virtual ~ViewSink() = default;

  // For all time.
  virtual void mount_camera(const std::string& entity, const SE3& parent_from_cam,
                            const Intrinsics& lens) = 0;

  // What follows shows from this time on.
  virtual void set_time(TimeNs time_ns) = 0;

  virtual void set_pose(const std::string& entity, const SE3& parent_from_entity) = 0;
  virtual void set_image(const std::string& entity, std::span<const std::uint8_t> jpeg) = 0;
  virtual void set_pixels(const std::string& entity, std::span<const Vec2f> pixels) = 0;
  virtual void set_points(const std::string& entity, std::span<const ColouredPoint> points) = 0;
  virtual void set_path(const std::string& entity, std::span<const Vec3f> positions) = 0;
  // With all that is under it.
  virtual void clear(const std::string& entity) = 0;

  virtual void flush() = 0;
};

// The entry point of the module that links Rerun. `target` is an .rrd file or else a viewer's address. The
// caller owns the result.
extern "C" ViewSink* anyrig_open_rerun(const std::string& target);

}  // namespace anyrig
