#include "nn/rig/stream_rig.hpp"

#include <numbers>

#include <ATen/ops/arange.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/full.h>

#include "nn/error.hpp"

namespace anyrig::nn {
namespace {

RigCalibration ring_of(Index cameras) {
  const Tensor angles_rad =
      at::arange(cameras, at::kFloat) * (2 * std::numbers::pi / static_cast<double>(cameras));
  const Tensor poses = at::eye(4).repeat({cameras, 1, 1}), cosines = angles_rad.cos(),
               sines = angles_rad.sin();
  const auto set = [&](Index row, Index column, const Tensor& values) {
    poses.select(1, row).select(1, column).copy_(values);
  };
  set(0, 0, cosines);
  set(0, 2, sines);
  set(0, 3, sines / 2);
  set(2, 0, -sines);
  set(2, 2, cosines);
  set(2, 3, (cosines - 1) / 2);
  return {at::full({cameras, 4}, kViewSide / 2.0), poses};
}

}  // namespace

StreamRig::Run::Run(const StreamRig& network, const RigCalibration& calibration, Index block, History history)
    : network_(network),
      codes_(network.front_end().codes(calibration)),
      stream_(network.back_end(), block, history) {}

Tensor StreamRig::Run::add(const Tensor& images) {
  const RigFrontEnd& front_end = network_.front_end();
  const auto perceive = [&](const Replay::Tensors& inputs) {
    return std::vector{network_.back_end().resample(front_end.features(front_end.encode(inputs[0]), codes_))};
  };
  return stream_.add(replay_({images.to(codes_.device())}, size_of(images), perceive)[0]);
}

StreamRig::StreamRig(const Weights& weights, std::string_view size)
    : front_end_(build_front_end(weights / kFrontEndPart, size)),
      back_end_(weights, back_end_for(front_end_->width(), size == "large" ? 5 : 2)) {
  if (back_end_.shape().width != front_end_->width()) {
    throw Error(c10::str(weights.origin(), ": the front end's tokens have ", front_end_->width(),
                         " channels, and the back end takes ", back_end_.shape().width,
                         "; give the front end that it was trained on"));
  }
}

NamedTensors StreamRig::evaluate(const Tensor& images) {
  const Index cameras = back_end_.shape().cameras;
  const Tensor turns = at::arange(cameras, images.options().dtype(at::kLong));
  if (!trial_) {
    trial_ = std::make_unique<Run>(*this, ring_of(cameras), 24, History::kFull);
    trial_->add(images.index_select(0, (turns + 1) % images.size(0)));
  }
  return {{"pose", trial_->add(images.index_select(0, turns % images.size(0))).to(at::kFloat)}};
}

std::unique_ptr<Network> build_stream_rig(const Weights& weights, std::string_view size) {
  if (!weights.has(kFrontEndPart, true))
    throw Error(weights.origin() + " holds only StreamRig's back end; it runs with --odometry streamrig");
  return std::make_unique<StreamRig>(weights, size);
}

std::unique_ptr<RigFrontEnd> build_front_end(const Weights& weights, std::string_view size) {
  return weights.has("strips", size == "small") ? build_strips(weights, size)
                                                : build_map_anything(weights, size);
}

BackEndShape back_end_for(Index width, Index cameras) {
  if (width == BackEndShape().width) return {.cameras = cameras};
  return {.cameras = cameras,
          .width = width,
          .heads = 4,
          .resampler_layers = 1,
          .bridge_layers = 2,
          .head_width = width};
}

Checkpoint with_front_end(Checkpoint back_end, const Checkpoint& front_end) {
  for (const auto& [name, tensor] : front_end.tensors)
    back_end.tensors[c10::str(kFrontEndPart, '.', name)] = tensor;
  return back_end;
}

}  // namespace anyrig::nn
