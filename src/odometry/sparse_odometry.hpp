#pragma once

#include "odometry/odometry.hpp"

namespace anyrig {

// Sparse visual odometry for any rig: optical flow on every frame, bundle adjustment on keyframes.
class SparseOdometry : public Odometry {
 public:
  // Throws Error unless the rig has 1 to kMaxCameras cameras.
  explicit SparseOdometry(Rig rig, const OdometryOptions& options = {});
  ~SparseOdometry() override;

  std::optional<Estimate> add(Image image) override;
  std::optional<Estimate> finish() override;
  std::vector<Submap> take_submaps() override;
  Submap recent_keyframes(int count) const override;
  std::vector<TrackedLandmark> tracks(int camera) const override;
  void offer(int piece, std::vector<Landmark>&& known) override;
  void set_lenses(const Rig& rig) override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

inline std::unique_ptr<Odometry> make_sparse_odometry(const Rig& rig, const OdometryOptions& options) {
  return std::make_unique<SparseOdometry>(rig, options);
}

}  // namespace anyrig
