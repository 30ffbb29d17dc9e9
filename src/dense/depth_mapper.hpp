#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "dense/shot.hpp"

namespace anyrig {

// Gives a shot's depth on its coarse grid, on any thread. `nearby` are the shots around it in time, and
// itself.
using DepthSource = std::function<DepthMap(const Shot& shot, Shots nearby)>;

// The depth camera's where there is one, else stereo. A network's fills the gaps.
DepthMap measured_or_matched_depth(const Shot& shot, Shots nearby);

// Turns the shots of one submap after another into checked depth. It holds four submaps at most.
class DepthMapper {
 public:
  // `keep` receives the submaps' depth in order, two submaps late.
  explicit DepthMapper(std::function<void(SubmapDepth)> keep, DepthSource source = measured_or_matched_depth)
      : keep_(std::move(keep)), source_(std::move(source)) {}

  // The shots are in order of keyframe, then of camera.
  void add(std::vector<Shot> shots);
  void finish();

 private:
  struct Slot {
    Shot shot;
    DepthMap depth;  // without cells if another camera covers this one's view
  };

  std::vector<const Slot*> slots_near(const Shot& shot) const;
  void estimate(std::vector<Slot>& submap) const;
  SubmapDepth check(const std::vector<Slot>& submap) const;

  std::function<void(SubmapDepth)> keep_;
  DepthSource source_;
  std::deque<std::vector<Slot>> submaps_{3};  // stored, estimated, waiting
};

}  // namespace anyrig
