#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "map/frame.hpp"

namespace anyrig {

using KeyframeId = std::uint32_t;

// The next numbers to give out. They are unique within a map.
struct Numbering {
  int piece = 0;
  KeyframeId keyframe = 0;
  LandmarkId landmark = 0;
};

// The numbers are stored in maps: never reuse one.
enum class ScaleSource : std::uint8_t {
  kUnobservable = 0,
  kStereo = 1,
  kDepth = 2,
  kRigMotion = 3,  // cameras that see nothing together, but swing about each other in a turn
  kNetwork = 4,    // one that was trained to give metres
};

struct Keyframe : Frame {
  KeyframeId id = 0;
  // Relative; 0 where the scale is measured directly, and infinite where nothing shows it.
  double scale_sigma = std::numeric_limits<double>::infinity();
  bool provisional = false;  // posed before any distance was known, as are the frames that follow it
  bool guided = false;       // posed by a network, whose steps count beside the landmarks
};

// A frame between keyframes. Its pose moves with the keyframe before it.
struct LocalFrame {
  KeyframeId reference = 0;
  SE3 reference_from_rig;
  Frame frame;
};

// A short run of keyframes, in the frame and unit of the odometry that made them. Submaps of one piece share
// that frame; lost tracking starts a new piece.
struct Submap {
  Rig rig;  // the best calibration known when it was completed
  int piece = 0;
  ScaleSource scale_source = ScaleSource::kUnobservable;
  std::vector<Keyframe> keyframes;
  std::vector<Landmark> landmarks;  // all that the keyframes observe, in order of id
  std::vector<LocalFrame> frames;

  const Landmark* find(LandmarkId id) const;
};

// Sorted, each once.
std::vector<LandmarkId> observed_landmarks(std::span<const Keyframe> keyframes);

}  // namespace anyrig
