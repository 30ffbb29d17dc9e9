#pragma once

#include <optional>
#include <vector>

#include "odometry/window.hpp"
#include "vision/image.hpp"

namespace anyrig {

constexpr int kTrackGoal = 480;  // for one camera; several share a larger total

// A landmark that one camera is following.
struct Track {
  LiveLandmark* landmark = nullptr;
  Appearance appearance;  // what it is aligned against; the older, the less the track drifts
  Alignment alignment;
  int stale_frames = 0;  // in a row, on which only the previous image matched, and not `appearance`

  const Vec2f& pixel() const { return alignment.placement.pixel; }
};

// A patch that has grown or shrunk too far is cut afresh, although that lets the track drift a little.
bool has_outgrown_its_patch(const Alignment& alignment, int base_level);

// Where a track is in the next image.
struct Followed {
  Alignment alignment;
  bool stale = false;
};

// One camera's latest image, and the tracks in it.
class CameraTracker {
 public:
  explicit CameraTracker(const Lens& lens);

  // Decodes the next image. False if it is unreadable. Throws Error if it does not fit the lens.
  bool load(const Image& image);

  // Looks for a track in the next image. `reach` is how many pyramid levels the prediction may be off by.
  std::optional<Followed> follow(const Track& track, const Eye& predicted, int reach) const;

  // The next image becomes the latest.
  void advance(std::vector<Track> followed);

  // Looks in the latest image for an appearance, along a line of pixels or around one.
  std::optional<Track> find(const Appearance& appearance, const Mat2f& warp,
                            std::span<const Vec2f> candidates) const;

  // Starts a track, without its landmark, on a point in the latest image.
  std::optional<Track> start(const AnchoredPoint& point, const Vec2f& pixel) const;

  // `noise` is the measured size of errors, relative to what alignment expects.
  Observation observe(LandmarkId landmark, const Alignment& alignment, double noise) const;

  const Pyramid& image() const { return latest_; }
  const Pyramid& next_image() const { return next_; }
  const cv::Mat& pixels() const { return pixels_; }  // of the image that was loaded last
  std::array<std::uint8_t, 3> colour_at(const Vec2f& pixel) const;

  int base_level() const { return base_level_; }

  std::vector<Track> tracks;
  Eye eye;              // of the latest image
  bool leading = true;  // followed on every frame, rather than only consulted on keyframes

 private:
  int base_level_ = 0;
  Pyramid latest_, next_;
  cv::Mat pixels_;
};

}  // namespace anyrig
