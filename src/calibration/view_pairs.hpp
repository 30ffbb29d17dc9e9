#pragma once

#include <optional>
#include <vector>

#include "geometry/types.hpp"
#include "vision/pyramid.hpp"

namespace anyrig {

// The same corners in two images of one camera.
struct ViewPair {
  std::vector<Vec2> first, second;
};

// Follows corners through a camera's images, knowing nothing of its lens.
class ViewPairCollector {
 public:
  // Takes 8-bit grey or BGR. Returns a pair each time that the view has changed enough.
  std::optional<ViewPair> add(const cv::Mat& pixels, const cv::Mat& mask = {});

 private:
  struct Track {
    Vec2f start, pixel;
    Vec2f step = Vec2f::Zero();
  };

  void start_tracks(int level);
  void follow_tracks(int level);

  Pyramid latest_, previous_;
  std::vector<Track> tracks_;
  std::size_t started_ = 0;
};

}  // namespace anyrig
