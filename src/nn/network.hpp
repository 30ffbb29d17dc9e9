#pragma once

#include <span>

#include "nn/tensor.hpp"

namespace anyrig::nn {

// A network serves one thread at a time. Images are RGB in [0, 1], in fp32, on any device.
class Network {
 public:
  virtual ~Network() = default;

  // What to resize an image to. The whole image is kept, so pixels need not stay square.
  virtual Size input_size(Size original) const = 0;

  // Every result for images [views, 3, height, width], on the CPU: what `anyrig-nn` checks and times.
  virtual NamedTensors evaluate(const Tensor& images) = 0;
};

// What a geometry model makes of one image alone. Callers keep it while the image may be in a window.
struct Encoding {
  Tensor tokens;  // [tokens, width], on the model's device
  Size image;
};

// In fp32 on the CPU. The window has its own frame and its own unit of length.
struct WindowGeometry {
  Tensor world_from_cam;  // [views, 4, 4]
  Tensor intrinsics;      // [views, 4]: fx, fy, cx, cy at the input size; the first pixel's centre is (0, 0)
  Tensor depth;           // [views, height, width], along the optical axis
  Tensor confidence;      // [views, height, width], positive; more is better
};

// How a model likes its windows.
struct WindowHabits {
  int views = 8;
  int overlap = 3;
  bool keeps_scale = false;  // consecutive windows of a stream share their unit of length
};

// Finds cameras and depth for a window of images of one size.
class GeometryModel : public Network {
 public:
  virtual WindowHabits habits() const { return {}; }

  // `image` is [3, height, width].
  virtual Encoding encode(const Tensor& image) = 0;
  std::vector<Encoding> encode_each(const Tensor& images);

  // A window on the side, such as a loop's. It leaves the stream's state alone.
  virtual WindowGeometry infer(std::span<const Encoding> views) = 0;

  // The stream's next window, which shares `overlap` views with the one before and the one after. If it
  // throws, the state is as it was.
  virtual WindowGeometry advance(std::span<const Encoding> views, int /*overlap*/) { return infer(views); }
  // Starts a new stream.
  virtual void reset() {}

  NamedTensors evaluate(const Tensor& images) override;
};

// [views, tokens, width].
Tensor stack_tokens(std::span<const Encoding> views);

// Describes a whole image by a unit vector. Views of one place have a large dot product.
class PlaceModel : public Network {
 public:
  // From [views, 3, height, width] to [views, length], in fp32 on the CPU.
  virtual Tensor describe(const Tensor& images) = 0;
  // The dot product from which two views are worth a geometric check.
  virtual double threshold() const = 0;

  NamedTensors evaluate(const Tensor& images) override { return {{"descriptor", describe(images)}}; }
};

}  // namespace anyrig::nn
