#include "odometry/camera_tracker.hpp"

#include <string>

#include <Eigen/LU>

#include "geometry/error.hpp"
#include "vision/flow.hpp"

namespace anyrig {
namespace {

// The least correlation for a patch that was followed, for one that was searched for, and for one cut a frame
// ago.
constexpr float kFollowedCorrelation = 0.7F;
constexpr float kFoundCorrelation = 0.8F;
constexpr float kFreshCorrelation = 0.9F;
constexpr int kMaxStaleFrames = 3;

std::optional<Alignment> align_well(const Patch& patch, const Pyramid& image, const Placement& guess,
                                    float min_correlation) {
  auto alignment = align_patch(patch, image, guess);
  if (alignment && alignment->correlation < min_correlation) alignment.reset();
  return alignment;
}

}  // namespace

bool has_outgrown_its_patch(const Alignment& alignment, int base_level) {
  const float area = (alignment.placement.warp / scale_of(base_level)).determinant();
  return !(area > 0.6F && area < 1.8F);
}

CameraTracker::CameraTracker(const Lens& lens)
    : eye{&lens}, base_level_(base_level_for(lens.width(), lens.height())) {}

bool CameraTracker::load(const Image& image) {
  pixels_ = image.pixels();
  if (pixels_.empty()) return false;
  const Lens& lens = *eye.lens;
  if (pixels_.cols != lens.width() || pixels_.rows != lens.height() ||
      (pixels_.type() != CV_8UC1 && pixels_.type() != CV_8UC3)) {
    throw Error("an image from camera " + std::to_string(image.camera) + " is not 8-bit grey or BGR of " +
                std::to_string(lens.width()) + "x" + std::to_string(lens.height()) +
                " pixels, as its calibration says");
  }
  next_.build(pixels_, image.mask);
  return true;
}

std::optional<Followed> CameraTracker::follow(const Track& track, const Eye& predicted, int reach) const {
  // Only the predicted change is used, so an error in the landmark's position cancels.
  const AnchoredPoint& point = track.landmark->point;
  const auto before = eye.place(point, track.appearance);
  const auto after = predicted.place(point, track.appearance);
  if (!before || !after) return std::nullopt;
  const Placement& last = track.alignment.placement;
  const Mat2f change = after->warp * before->warp.inverse();
  Placement guess{last.pixel + after->pixel - before->pixel, change};
  if (!eye.lens->contains(guess.pixel.cast<double>(), -scale_of(base_level_ + reach))) return std::nullopt;

  if (reach > 0) {
    const auto pixel =
        anyrig::follow(latest_, last.pixel, next_, guess, base_level_ + reach, base_level_ + 1);
    if (!pixel) return std::nullopt;
    guess.pixel = *pixel;
  }
  const Placement expected{guess.pixel, change * last.warp};
  if (const auto alignment = align_well(track.appearance.patch, next_, expected, kFollowedCorrelation)) {
    return Followed{*alignment};
  }
  // Blur or a change of light can spoil the match for a while. The previous image is more alike.
  if (reach == 0 || track.stale_frames >= kMaxStaleFrames) return std::nullopt;
  const int level = base_level_ + 1;
  const auto alignment = align_well(cut_patch(latest_, level, last.pixel), next_,
                                    {guess.pixel, scale_of(level) * change}, kFreshCorrelation);
  if (!alignment) return std::nullopt;
  return Followed{{{alignment->placement.pixel, expected.warp},
                   alignment->correlation,
                   alignment->covariance + track.alignment.covariance},
                  /*stale=*/true};
}

void CameraTracker::advance(std::vector<Track> followed) {
  tracks = std::move(followed);
  std::swap(latest_, next_);
}

std::optional<Track> CameraTracker::find(const Appearance& appearance, const Mat2f& warp,
                                         std::span<const Vec2f> candidates) const {
  const auto pixel =
      candidates.size() == 1 ? candidates[0] : search_patch(appearance.patch, warp, latest_, candidates);
  const auto alignment =
      pixel ? align_well(appearance.patch, latest_, {*pixel, warp}, kFoundCorrelation) : std::nullopt;
  if (!alignment) return std::nullopt;
  return Track{nullptr, appearance, *alignment};
}

std::optional<Track> CameraTracker::start(const AnchoredPoint& point, const Vec2f& pixel) const {
  const auto appearance = eye.capture(point, latest_, base_level_, pixel);
  if (!appearance) return std::nullopt;
  return Track{nullptr, *appearance, {{pixel, scale_of(base_level_) * Mat2f::Identity()}, 1, Mat2f::Zero()}};
}

Observation CameraTracker::observe(LandmarkId landmark, const Alignment& alignment, double noise) const {
  // Alignment cannot see the errors that come from the lens model, the shutter or a surface that is not flat.
  constexpr float kDoubt = 6;
  const float floor_px = 0.15F * scale_of(base_level_);
  const Mat2f covariance = kDoubt * alignment.covariance + floor_px * floor_px * Mat2f::Identity();
  return {landmark, alignment.placement.pixel, static_cast<float>(noise * noise) * covariance};
}

std::array<std::uint8_t, 3> CameraTracker::colour_at(const Vec2f& pixel) const {
  const std::uint8_t* const value = pixels_.ptr(static_cast<int>(pixel.y()), static_cast<int>(pixel.x()));
  if (pixels_.channels() == 3) return {value[2], value[1], value[0]};
  return {value[0], value[0], value[0]};
}

}  // namespace anyrig
