#pragma once

#include <optional>

#include "calibration/mount_estimate.hpp"
#include "calibration/turn_filter.hpp"
#include "calibration/wiring_check.hpp"

namespace anyrig {

// Follows the turn of one pair of cameras.
class PairTracker {
 public:
  // As RigTracker explains them.
  struct Poses {
    SE3 tracked, to_apply, to_keep;
  };

  // `corners` is how many points to try in each pair of images.
  PairTracker(CameraPair pair, int corners, bool follow_flex);

  // The images must have been taken together.
  void update(TimeNs time_ns, const ImagePair& images);
  // Notes that there are no such images this time.
  void skip() { estimate_.state = MountState::kUnobservable; }

  // Of the second camera, with the first as the reference.
  const MountEstimate& estimate() const { return estimate_; }
  const Poses& second_from_first() const { return poses_; }
  bool is_reversed() const { return wiring_.is_reversed(); }

 private:
  PairFit measure(const ImagePair& images);
  void weigh_turn(const PairFit& fit, const Turn& earlier_change);
  void compare_offsets(const PairFit& fit);

  CameraPair pair_;
  int corners_;
  bool follow_flex_;
  TurnFilter filter_;
  WiringCheck wiring_;

  double usual_yield_ = 0.7;
  int misses_ = 0;  // images in a row that had corners but no fit

  // Means over all fits.
  int fits_ = 0;
  TurnMatrix leverage_ = TurnMatrix::Zero();
  double lens_error_rad_ = 0;

  TurnMatrix flex_covariance_ = TurnMatrix::Zero();
  Turn knocks_ = Turn::Zero();          // their sum
  std::optional<Turn> change_at_rest_;  // the last one that was noise, once the mounts have clearly moved

  Poses poses_;
  MountEstimate estimate_;
};

}  // namespace anyrig
