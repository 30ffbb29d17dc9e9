#pragma once

#include <memory>
#include <optional>

#include "sim/options.hpp"
#include "vision/image.hpp"

namespace anyrig::sim {

// A recording with exact truth. The same options give the same bytes.
class Simulation {
 public:
  // Throws Error for options that make no sense.
  explicit Simulation(SimulationOptions options);

  // As calibrated, before any drift or knock.
  const Rig& rig() const;

  // Camera 0's pose for each of its images.
  const Trajectory& truth() const;

  // How far a camera has turned by the time on one of its images: true = error * rig(), for cam_from_rig.
  SO3 mount_error(int camera, TimeNs time_ns) const;

  std::size_t image_count() const;

  // In order of time, then of camera; empty at the end. An image is rendered when its pixels are asked for,
  // and may outlive the simulation.
  std::optional<Image> next();

 private:
  struct State;
  std::shared_ptr<const State> state_;
  std::size_t next_ = 0;
};

}  // namespace anyrig::sim
