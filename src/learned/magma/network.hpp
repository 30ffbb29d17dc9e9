#pragma once

#include <any>
#include <memory>
#include <span>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "learned/networks.hpp"

namespace anyrig {

// MAGMA with its backbones. It serves one thread at a time.
class MagmaNetwork {
 public:
  // A view as the network takes it.
  struct Sight {
    std::any tokens;
    cv::Mat1f depth;   // in any unit and size, and 0 where unsure; empty if the backbones see none
    cv::Mat3f points;  // for the caller to fill in: map_side() square, and 0 where unknown
  };
  struct Placed {
    cv::Mat3f points;
    cv::Mat1f confidence;
  };

  virtual ~MagmaNetwork() = default;

  virtual int image_side() const = 0;
  virtual int map_side() const = 0;
  // The most views that place() should get on each side.
  virtual int max_views() const = 0;

  // For square images from one stretch of a path.
  virtual std::vector<Sight> look(std::span<const cv::Mat> images) = 0;

  // The references' points are in the first one's frame, and each new view's in its own. Returns the new
  // views' points in the references' frame and unit.
  virtual std::vector<Placed> place(std::span<const Sight> references, std::span<const Sight> newcomers) = 0;
};

extern "C" MagmaNetwork* anyrig_load_magma(const NetworkChoice& choice);

// Null if the weights are another network's. The published MAGMA finds its backbones in its own folder.
// Throws Error.
inline std::unique_ptr<MagmaNetwork> load_magma(const NetworkChoice& choice) {
  const auto load = reinterpret_cast<decltype(&anyrig_load_magma)>(load_from_networks("anyrig_load_magma"));
  return std::unique_ptr<MagmaNetwork>(load(choice));
}

}  // namespace anyrig
