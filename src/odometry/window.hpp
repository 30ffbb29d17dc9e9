#pragma once

#include <deque>
#include <map>
#include <vector>

#include "map/submap.hpp"

namespace anyrig {

struct LiveLandmark : Landmark {
  PointPrior prior = PointPrior::Zero();  // the first guess of its distance, and the rays of retired keyframes
  KeyframeId first_seen = 0;
  KeyframeId last_seen = 0;
  int point_index = -1;  // in the bundle that is being built
  int sightings = 0;
  int failed_searches = 0;
  bool confirmed = false;  // it has agreed with the motion of a later frame, so it probably stands still
  bool mistrusted = false;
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

// The newest keyframes of one piece and their landmarks: the part of the map that is still being adjusted.
class Window {
 public:
  Window(const Rig& rig, int piece) : rig_(rig), submap_{rig, piece} {}

  std::deque<LiveKeyframe>& keyframes() { return keyframes_; }
  std::map<LandmarkId, LiveLandmark>& landmarks() { return landmarks_; }
  int piece() const { return submap_.piece; }
  PointLookup lookup() const;

  // The landmark's distance and sigma become its prior.
  LiveLandmark& add(const Landmark& landmark);

  // Stereo or depth fixes the unit at one metre. Otherwise a rig has to learn the metre's length as it turns.
  void set_scale_source(ScaleSource source);
  ScaleSource scale_source() const { return submap_.scale_source; }
  double scale_sigma() const;

  // Poses the later keyframes afresh, now that the first distances and the velocity are known.
  void solve_keyframes_after(KeyframeId id, const Vec6& velocity);

  // Bundle adjustment. Sightings that disagree are dropped.
  void adjust(int max_steps);

  // Fixes the keyframes that no longer fit, and returns a submap when enough have gathered. Landmarks last seen
  // before that submap are forgotten, so no track may point to one.
  std::optional<Submap> slide();
  std::optional<Submap> close();

  // The newest keyframes as they stand now.
  Submap recent(int keyframe_count) const;

 private:
  void retire_oldest();
  std::optional<Submap> take_submap();
  void add_landmarks_to(Submap& submap) const;

  const Rig& rig_;
  std::deque<LiveKeyframe> keyframes_;
  std::map<LandmarkId, LiveLandmark> landmarks_;
  Submap submap_;
  bool anchored_ = false;  // retired keyframes hold the window in place
  std::optional<double> units_per_m_sigma_;
};

}  // namespace anyrig
