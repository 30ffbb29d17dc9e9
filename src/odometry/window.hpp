#pragma once

#include <deque>
#include <map>
#include <vector>

#include "map/submap.hpp"

namespace anyrig {

// Fewer tracks than this make no start, and no working camera.
constexpr int kMinTracks = 30;

struct LiveLandmark : Landmark {
  PointPrior prior =
      PointPrior::Zero();  // the first guess of its distance, and the rays of retired keyframes
  KeyframeId first_seen = 0;
  KeyframeId last_seen = 0;
  int sightings = 0;
  int searches_left = 6;  // for finding it again, should it be lost
  int point_index = -1;   // in the bundle that is being built
  int agreements = 0;     // with the motion of a later frame
  bool mistrusted = false;

  // Something that moves may agree once by chance.
  bool is_proven() const { return agreements >= 2; }
};

// An observation on a keyframe of the window.
struct Sighting {
  int view = 0;
  LiveLandmark* landmark = nullptr;
  Observation observation;
  Ray ray;
  Descriptor descriptor{};
};

struct LiveKeyframe : Keyframe {
  std::vector<Sighting> sightings;  // they stand in for the views' observations
  std::vector<LocalFrame> frames;   // those that follow it
};

// The distance from camera 0 to the furthest other.
double rig_size_m(const Rig& rig);

// The newest keyframes of one piece and their landmarks: the part of the map that is still being adjusted.
class Window {
 public:
  Window(const Rig& rig, Numbering& numbering);

  // No keyframe has been retired, so a poor start can still be undone.
  bool is_young() const { return !anchored_; }
  int piece() const { return submap_.piece; }
  const std::deque<LiveKeyframe>& keyframes() const { return keyframes_; }
  LiveKeyframe& newest() { return keyframes_.back(); }
  const LiveKeyframe& newest() const { return keyframes_.back(); }
  std::map<LandmarkId, LiveLandmark>& landmarks() { return landmarks_; }

  LiveKeyframe& add(const Frame& frame);
  // The landmark's distance and sigma become its prior.
  LiveLandmark& add(const Landmark& landmark);
  LandmarkId new_landmark_id() { return numbering_.landmark++; }

  // The size of tracking errors, relative to what patch alignment expects.
  double noise() const { return noise_; }
  void note_errors(double relative_size);

  double typical_inverse_distance() const { return typical_inverse_distance_; }
  void set_typical_inverse_distance(double value) { typical_inverse_distance_ = value; }

  // The unit is the metre, unless the metre's length has to be learnt.
  void set_scale_source(ScaleSource source, bool learn_unit);
  double scale_sigma() const;

  // The frame after a keyframe tells its velocity better than the frame before it alone.
  void note_next_velocity(const Frame& frame);

  // For the keyframes from `id` on, when a bootstrap has shown how they moved.
  void set_linear_velocity(KeyframeId id, const Vec3& velocity);
  void solve_keyframes_after(KeyframeId id);

  // To be called when the rig's lenses have changed.
  void follow_lenses();

  // Bundle adjustment. Sightings that disagree are dropped.
  void adjust(int max_steps);

  // Fixes the keyframes that no longer fit, and returns a submap when enough have gathered.
  std::optional<Submap> slide();
  bool will_keep(const LiveLandmark& landmark) const;
  std::optional<Submap> close();

  // The newest keyframes as they stand now.
  Submap recent(int keyframe_count) const;

 private:
  PointLookup lookup() const;
  void measure_unit();
  void forget_retired_rays();
  void retire_oldest();
  std::optional<Submap> take_submap();
  void complete(Submap& submap) const;

  const Rig& rig_;
  Numbering& numbering_;
  std::deque<LiveKeyframe> keyframes_;
  std::map<LandmarkId, LiveLandmark> landmarks_;
  Submap submap_;
  bool anchored_ = false;  // retired keyframes hold the window in place
  std::optional<double> units_per_m_sigma_;
  double typical_inverse_distance_;
  double noise_ = 1.5;
};

}  // namespace anyrig
