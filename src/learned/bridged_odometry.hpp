#pragma once

#include <map>

#include "learned/side_windows.hpp"
#include "odometry/odometry.hpp"

namespace anyrig {

// Lets a network carry another odometry over the stretches that it loses: one window holds the last keyframes
// before the loss, some of camera 0's images since, and the first keyframes after it. The other odometry must
// answer at once, and keep pictures on its keyframes.
class BridgedOdometry : public Odometry {
 public:
  BridgedOdometry(std::unique_ptr<Odometry> inner, std::shared_ptr<SideWindows> windows)
      : inner_(std::move(inner)), windows_(std::move(windows)) {}

  std::optional<Estimate> add(Image image) override;
  std::optional<Estimate> finish() override { return inner_->finish(); }
  std::vector<Submap> take_submaps() override;
  std::vector<Loop> take_bridges() override { return std::exchange(bridges_, {}); }
  Submap recent_keyframes(int count) const override { return inner_->recent_keyframes(count); }
  std::vector<TrackedLandmark> tracks(int camera) const override { return inner_->tracks(camera); }
  void offer(int piece, std::vector<Landmark>&& known) override { inner_->offer(piece, std::move(known)); }
  void set_lenses(const Rig& rig) override { inner_->set_lenses(rig); }
  std::vector<std::string> warnings() const override { return inner_->warnings(); }

 private:
  // From a loss until the next piece can be trusted.
  struct Gap {
    Submap before;                           // the newest keyframe first
    std::vector<SideWindows::Photo> photos;  // of every `stride`th frame that shows something
    std::size_t stride = 1;
    std::size_t frames = 0;
    std::vector<TimeNs> lost_ns;
  };

  void note(const Estimate& estimate, const cv::Mat& pixels);
  void bridge(Gap& gap, const Submap& after);

  std::unique_ptr<Odometry> inner_;
  std::shared_ptr<SideWindows> windows_;
  std::map<TimeNs, cv::Mat> unanswered_;  // camera 0's images
  std::optional<Gap> gap_;
  std::vector<Loop> bridges_;
  std::vector<LocalFrame> recovered_;  // until the submap of their keyframe comes
};

}  // namespace anyrig
