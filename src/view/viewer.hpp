#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_set>
#include <vector>

#include "pipeline/slam.hpp"
#include "view/view_sink.hpp"

namespace anyrig {

// Shows a run while it goes on. It only watches: the results are the same without it.
class Viewer {
 public:
  // `sink` must outlive it, and it must outlive the images that it has watched.
  Viewer(ViewSink& sink, const Rig& rig);

  // The image will be shown if the pipeline decodes it.
  void watch(Image& image);

  // Shows the frame that `odometry` has just answered for.
  void show(const SlamEstimate& estimate, const Odometry& odometry);

  // Replaces the growing map with the refined one.
  void finish(const Results& results);

 private:
  void show_cameras(const Odometry& odometry, bool is_lost);
  void follow_frame_of_reference(const SlamEstimate& estimate);
  void extend_map(const SlamEstimate& estimate, const Odometry& odometry);

  ViewSink& sink_;
  int cameras_;
  std::mutex mutex_;
  std::map<int, cv::Mat> decoded_;  // by camera, since the last frame; guarded by mutex_

  int piece_ = 0;
  std::optional<Correction> correction_;
  // The map is sent in chunks, so that a keyframe costs the same however long the run is.
  int keyframes_ = 0;
  std::vector<Vec3f> chunk_path_;
  std::vector<ColouredPoint> chunk_points_;
  std::unordered_set<LandmarkId> shown_;
};

}  // namespace anyrig
