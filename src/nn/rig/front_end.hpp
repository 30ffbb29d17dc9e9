#pragma once

#include "nn/weights.hpp"

namespace anyrig::nn {

// The side of the pinhole views that StreamRig sees.
constexpr Index kViewSide = 224;

// In fp32 on the CPU.
struct RigCalibration {
  Tensor intrinsics;       // [views, 4]: fx, fy, cx, cy
  Tensor first_from_view;  // [views, 4, 4], in metres; the first is exactly the identity
};

// StreamRig's frozen half, which turns the views of one rig into tokens. It keeps no state.
class RigFrontEnd {
 public:
  virtual ~RigFrontEnd() = default;

  virtual Index width() const = 0;
  virtual Index tokens_per_view() const = 0;

  // Each view alone, from RGB in [0, 1], [views, 3, 224, 224], on the device.
  virtual Tensor encode(const Tensor& images) const = 0;
  // Whatever depends on the calibration alone.
  virtual Tensor codes(const RigCalibration& calibration) const = 0;
  // [views, tokens, width], in fp32.
  virtual Tensor fuse(const Tensor& encoded, const Tensor& codes) const = 0;

  // Rounded, as the back end is trained on them.
  Tensor features(const Tensor& encoded, const Tensor& codes) const {
    return fuse(encoded, codes).to(at::kBFloat16);
  }

  // For training: other features [windows, ..., width] that show the same motions.
  virtual Tensor varied(const Tensor& features, std::uint64_t /*seed*/) const { return features; }
  // For training: changes a new back end's random tensors to ones that suit these tokens.
  virtual void prime(NamedTensors& /*back_end*/) const {}
};

// MapAnything V1 up to its last transformer layer. It can be seeded "tiny" or "large".
std::unique_ptr<RigFrontEnd> build_map_anything(const Weights& weights, std::string_view size);

// The small front end. A view is 16 upright strips, each described by DINOv2's first blocks at four heights.
// It is not told the calibration, so its back end learns one rig's. It can be seeded "tiny" or "small".
std::unique_ptr<RigFrontEnd> build_strips(const Weights& weights, std::string_view size);
// Its checkpoint, from DINOv2's and some dozens of typical images.
Checkpoint fit_strips(const Weights& dinov2, const Tensor& images);

}  // namespace anyrig::nn
