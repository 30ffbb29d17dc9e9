#include "calibration/pair_tracker.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

#include "calibration/pair_measurement.hpp"
#include "calibration/significance.hpp"

namespace anyrig {
namespace {

// The lenses' errors that look like a turn cannot be seen. They are taken as this multiple of the visible
// ones.
constexpr double kHiddenPerVisibleLensError = 3;
// Even on a rigid rig a fit's offsets vary with the scene, the more so the worse the lenses are known.
constexpr double kSceneErrorPx = 0.05;
constexpr double kScenePerLensError = 0.3;
constexpr double kChangeSigmas = 6;

constexpr double kSuspectLensErrorPx = 0.35;
constexpr double kSuspectParallaxRad = 0.25 * kDegree;

// The covariance of the turns that move epipolar offsets by `offset_rad`, root mean square.
TurnMatrix turns_within(double offset_rad, const TurnMatrix& leverage) {
  constexpr double kMaxTiltRad = 0.5 * kDegree;  // a far scene has no leverage on the baseline
  TurnMatrix information = leverage / (offset_rad * offset_rad + 1e-18);
  information.diagonal().tail<2>().array() += 1 / (kMaxTiltRad * kMaxTiltRad);
  return information.llt().solve(TurnMatrix::Identity());
}

// A camera that turns tilts the baseline by no more than its own angle. A far larger tilt means that the rig
// travelled between the two images, whatever their times say.
bool has_travelled(const Turn& turn) { return turn.tail<2>().norm() > turn.head<3>().norm() + 3 * kDegree; }

}  // namespace

PairTracker::PairTracker(CameraPair pair, int corners, bool follow_flex)
    : pair_(std::move(pair)),
      corners_(corners),
      follow_flex_(follow_flex),
      filter_(pair_),
      poses_{pair_.second_from_first, pair_.second_from_first, pair_.second_from_first} {
  estimate_.covariance = filter_.start_covariance().topLeftCorner<3, 3>();
}

void PairTracker::update(TimeNs time_ns, const ImagePair& images) {
  const PairFit fit = measure(images);
  if (fit.inliers.empty()) return skip();
  const Turn earlier_change = filter_.change();
  estimate_.state = filter_.update(time_ns, fit) ? MountState::kMoved : MountState::kOk;
  weigh_turn(fit, earlier_change);
  compare_offsets(fit);
}

PairFit PairTracker::measure(const ImagePair& images) {
  const PairBelief prior = filter_.open_belief();
  const PairMeasurement measurement(pair_, images, prior, corners_);
  PairFit fit = measurement.follow();

  // Few matches may mean a knock. Searching is dear, so it is tried ever more rarely while it fails.
  bool searched = false;
  if (measurement.yield_of(fit) < 0.5 * usual_yield_ && (misses_ < 4 || misses_ % 8 == 0)) {
    const std::optional<PairFit> found = measurement.search();
    if (!found) return fit;
    searched = true;
    if (measurement.yield_of(*found) > 1.5 * measurement.yield_of(fit)) fit = *found;
  }
  if (!wiring_.admits(pair_, images, fit, searched) || has_travelled(fit.turn())) fit = {};

  misses_ = fit.inliers.empty() ? misses_ + 1 : 0;
  if (!fit.inliers.empty()) usual_yield_ += 0.3 * (measurement.yield_of(fit) - usual_yield_);
  return fit;
}

// The first images' turn may be the lenses' doing, but a change since then is the mounts'. Once they have
// clearly moved, all of the change is applied, even along axes too weak to have shown it.
void PairTracker::weigh_turn(const PairFit& fit, const Turn& earlier_change) {
  const PairBelief belief = filter_.belief();
  leverage_ += (fit.leverage - leverage_) / ++fits_;
  lens_error_rad_ += (fit.lens_pattern_rad - lens_error_rad_) / fits_;
  const TurnMatrix systematic = turns_within(kHiddenPerVisibleLensError * lens_error_rad_, leverage_);
  const Turn believed_start = significant_part(filter_.start(), filter_.start_covariance() + systematic);

  const Turn change = filter_.change();
  const Turn flex = filter_.flex();
  const double scene_error_rad =
      std::max(kSceneErrorPx * pair_.pixel_rad(), kScenePerLensError * fit.lens_pattern_rad);
  const TurnMatrix noise = filter_.change_covariance() + turns_within(scene_error_rad, fit.leverage);
  if (!change_at_rest_) {
    if (change.dot(noise.llt().solve(change)) > kChangeSigmas * kChangeSigmas) change_at_rest_ = Turn::Zero();
    if (estimate_.state == MountState::kMoved) change_at_rest_ = earlier_change;
  }
  if (estimate_.state == MountState::kMoved) knocks_ += change - earlier_change;
  flex_covariance_ += (flex * flex.transpose() - flex_covariance_) / fits_;

  const Turn tracked = belief.mean.head<5>() - flex;
  Turn to_apply = believed_start;
  Turn to_keep = believed_start;
  if (change_at_rest_ && follow_flex_) {
    to_apply += change - *change_at_rest_;
    to_keep = to_apply - flex;
  } else if (change_at_rest_) {
    constexpr double kSlowFlexVariance =
        16;  // relative to that of the quick part, which the filter separates
    to_apply = to_keep +=
        knocks_ + significant_part(change - knocks_ - flex, noise + kSlowFlexVariance * flex_covariance_);
  }
  const auto pose = [&](const Turn& turn) {
    return Epipolar(pair_.second_from_first, turn).second_from_first();
  };
  poses_ = {pose(tracked), pose(to_apply), pose(to_keep)};
  estimate_.rotation = tracked.head<3>();
  estimate_.covariance = (belief.covariance.topLeftCorner<5, 5>() + systematic).topLeftCorner<3, 3>();
  estimate_.correction_to_apply = to_apply.head<3>();
  estimate_.intrinsics_suspect = lens_error_rad_ > kSuspectLensErrorPx * pair_.pixel_rad() ||
                                 (filter_.start() - believed_start).head<3>().norm() > kSuspectParallaxRad;
}

// TESO's sign of bad intrinsics is that the turn lowers the offsets but worsens depth. Without true depths,
// worse means that points move beyond infinity.
void PairTracker::compare_offsets(const PairFit& fit) {
  struct Quality {
    double offset_px = 0;
    double impossible_share = 0;
  };
  const auto quality_after = [&](const Turn& turn) {
    const Epipolar epipolar(pair_.second_from_first, turn);
    const double share = 1 / static_cast<double>(fit.inliers.size());
    const double focal_px = pair_.second.focal_px();
    Quality quality;
    for (const PairMatch& match : fit.inliers) {
      const EpipolarOffset offset = epipolar.offset_of(match.first, match.second);
      quality.offset_px += share * focal_px * std::abs(offset.across);
      quality.impossible_share += offset.parallax < -kSuspectParallaxRad ? share : 0;
    }
    return quality;
  };
  const Quality before = quality_after(Turn::Zero());
  const Quality after = quality_after(filter_.start() + filter_.change());
  estimate_.matches = static_cast<int>(fit.inliers.size());
  estimate_.offset_before_px = before.offset_px;
  estimate_.offset_after_px = after.offset_px;
  estimate_.intrinsics_suspect |=
      after.offset_px < before.offset_px && after.impossible_share > before.impossible_share + 0.05;
}

}  // namespace anyrig
