#pragma once

#include <memory>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "learned/networks.hpp"
#include "map/records.hpp"

namespace anyrig {

// Describes a whole image by a unit vector, with DINOv2, SALAD or MegaLoc. Safe on any thread.
class PlaceNetwork {
 public:
  virtual ~PlaceNetwork() = default;

  // Equal for equal files of weights, wherever they lie.
  virtual const PlaceModelId& id() const = 0;
  // `image` is 8-bit grey or BGR. Throws Error.
  virtual std::vector<float> describe(const cv::Mat& image) = 0;
};

// Throws Error.
std::unique_ptr<PlaceNetwork> load_place_network(const NetworkChoice& choice);

// In the networks' module. The caller owns the result.
extern "C" PlaceNetwork* anyrig_load_place_network(const NetworkChoice& choice);

}  // namespace anyrig
