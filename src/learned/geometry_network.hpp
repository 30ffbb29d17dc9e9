#pragma once

#include <memory>
#include <span>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "geometry/lens.hpp"
#include "learned/networks.hpp"

namespace anyrig {

// Finds cameras and depth for a window of images of one size. It serves one thread at a time.
class GeometryNetwork {
 public:
  struct Habits {
    int views = 8;  // of a window
    int overlap = 3;
    bool keeps_scale = false;  // consecutive windows of a stream share their unit of length
  };
  struct Input {
    int camera = 0;
    TimeNs time_ns = 0;
    cv::Mat3b bgr;  // of the input size
  };
  // What the network makes of one image alone, whichever windows it is then in.
  using Encoding = std::shared_ptr<const void>;
  // Each window has a frame and a unit of its own.
  struct Output {
    SE3 window_from_cam;
    Intrinsics intrinsics;  // a pinhole's
    cv::Mat1f depth;        // along the optical axis; 0 where the network is least sure
  };

  virtual ~GeometryNetwork() = default;

  virtual Habits habits() const = 0;
  virtual cv::Size input_size(cv::Size original) const = 0;
  virtual Encoding encode(const Input& input) = 0;

  // The stream's next window, which shares `overlap` views with the one before. Returns an output for each
  // view, or none at all. If it throws OutOfMemory, the stream's state is as it was.
  virtual std::vector<Output> advance(std::span<const Encoding> views, int overlap) = 0;
  // The same for a window on the side, such as a loop's, which leaves the stream's state alone.
  virtual std::vector<Output> infer(std::span<const Encoding> views) = 0;
  // Starts a new stream.
  virtual void reset() = 0;
};

// Throws Error if the weights are not a geometry model's.
std::shared_ptr<GeometryNetwork> load_geometry_network(const NetworkChoice& choice);

// What the module offers for that.
extern "C" void anyrig_load_geometry(const NetworkChoice& choice, std::shared_ptr<GeometryNetwork>& network);

}  // namespace anyrig
