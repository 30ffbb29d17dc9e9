#pragma once

#include <list>
#include <mutex>
#include <string>

#include "learned/posed_picture.hpp"

namespace anyrig {

// Passes of a network outside any stream: for loops, lost stretches and dense depth. Any thread may use it.
class SideWindows {
 public:
  struct Photo {
    int camera = 0;
    TimeNs time_ns = 0;
    const Lens* lens = nullptr;
    cv::Mat pixels;  // the camera's whole image, in any size
  };

  explicit SideWindows(std::shared_ptr<GeometryNetwork> network) : network_(std::move(network)) {}

  // A picture for each photo, or none if one has no pixels, the answer is nonsense or memory ran out.
  std::vector<PosedPicture> pose(std::span<const Photo> photos);

  std::vector<std::string> warnings() const;

 private:
  GeometryNetwork::Encoding encode(const GeometryNetwork::Input& input);

  mutable std::mutex mutex_;
  std::shared_ptr<GeometryNetwork> network_;
  std::list<std::pair<std::size_t, GeometryNetwork::Encoding>>
      cache_;  // by a hash of the input; latest first
  int skipped_ = 0;
};

// The photo that a keyframe's view keeps.
SideWindows::Photo photo_of(const View& view, const Rig& rig);

}  // namespace anyrig
