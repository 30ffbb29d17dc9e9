#include "odometry/new_landmarks.hpp"

#include <algorithm>
#include <limits>

namespace anyrig {
namespace {

// The inverse distance of the track that is nearest in the image.
class DistanceGuess {
 public:
  DistanceGuess(const CameraTracker& camera, double fallback) : fallback_(fallback) {
    std::vector<const Track*> known;
    for (const Track& track : camera.tracks) {
      if (track.landmark->has_distance(0.5)) known.push_back(&track);
    }
    pixels_.resize(std::ssize(known), 2);
    for (Eigen::Index i = 0; i < pixels_.rows(); ++i) {
      pixels_.row(i) = known[i]->pixel();
      inverse_distances_.push_back(
          known[i]->landmark->point.inverse_distance_from(camera.eye.viewpoint.centre));
    }
  }

  bool is_blind() const { return inverse_distances_.empty(); }

  double at(const Vec2f& pixel) {
    if (inverse_distances_.empty()) return fallback_;
    gaps_ = (pixels_.col(0) - pixel.x()).square() + (pixels_.col(1) - pixel.y()).square();
    return inverse_distances_[std::ranges::find(gaps_, gaps_.minCoeff()) - gaps_.begin()];
  }

 private:
  double fallback_;
  Eigen::ArrayX2f pixels_;
  Eigen::ArrayXf gaps_;
  std::vector<double> inverse_distances_;
};

}  // namespace

std::vector<Corner> usable_corners(const Pyramid& image, int base_level) {
  constexpr float kMinStrength = 3;
  // One level up, a corner's score covers about the area of its patch, and costs a quarter.
  std::vector<Corner> corners = detect_corners(image, base_level + 1);
  corners.erase(std::ranges::upper_bound(corners, kMinStrength, std::greater{}, &Corner::strength),
                corners.end());
  return corners;
}

std::optional<Vec3> Leaders::unseen_direction(const Eye& eye, const Vec2f& pixel) const {
  const std::optional<Vec3> direction = eye.direction_of(pixel);
  if (!direction) return std::nullopt;
  const auto sees = [&](const Eye* leader) { return leader->sees({eye.viewpoint.centre, *direction}); };
  return std::ranges::any_of(eyes_, sees) ? std::nullopt : direction;
}

double Leaders::unseen_share(const Eye& eye) const {
  constexpr int kSide = 8;
  const Eigen::Array2f cell = Eigen::Array2f(eye.lens->width(), eye.lens->height()) / kSide;
  int usable = 0;
  int unseen = 0;
  for (int i = 0; i < kSide * kSide; ++i) {
    const Vec2f pixel = (Eigen::Array2i(i % kSide, i / kSide).cast<float>() + 0.5F) * cell;
    usable += eye.direction_of(pixel) ? 1 : 0;
    unseen += unseen_direction(eye, pixel) ? 1 : 0;
  }
  return static_cast<double>(unseen) / std::max(1, usable);
}

void add_landmarks(CameraTracker& camera, std::span<const Corner> corners, const Leaders& leaders, int goal,
                   Spacing& spacing, Window& window) {
  constexpr double kBlindDoubt = 3;
  const double typical = window.typical_inverse_distance();
  DistanceGuess guess(camera, typical);
  // Where much of the image is blank, the rest has to hold its tracks closer together.
  for (const auto& [share, count] : {std::pair(1.0F, goal), std::pair(0.55F, goal * 4 / 5)}) {
    for (const Corner& corner : corners) {
      if (std::ssize(camera.tracks) >= count) break;
      const auto direction = spacing.is_clear(corner.pixel, share)
                                 ? leaders.unseen_direction(camera.eye, corner.pixel)
                                 : std::nullopt;
      if (!direction) continue;
      const AnchoredPoint point{camera.eye.viewpoint.centre, *direction, guess.at(corner.pixel)};
      std::optional<Track> track = camera.start(point, corner.pixel);
      if (!track) continue;
      track->landmark =
          &window.add({window.new_landmark_id(), point,
                       (guess.is_blind() ? kBlindDoubt : 1) * (point.inverse_distance + typical),
                       track->appearance, camera.colour_at(corner.pixel)});
      camera.tracks.push_back(*track);
      spacing.add(corner.pixel);
    }
  }
}

}  // namespace anyrig
