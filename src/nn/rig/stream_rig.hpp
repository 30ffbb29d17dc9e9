#pragma once

#include "nn/network.hpp"
#include "nn/rig/front_end.hpp"
#include "nn/rig/stream.hpp"

namespace anyrig::nn {

// StreamRig whole. Its checkpoint is a back end's, with a front end's tensors beside them under this name.
constexpr std::string_view kFrontEndPart = "front_end";

class StreamRig : public Network {
 public:
  // One rig's way through time. The network must outlive it.
  class Run {
   public:
    Run(const StreamRig& network, const RigCalibration& calibration, Index block, History history);

    // From [cameras, 3, 224, 224] to a pose as RigStream::add() gives it.
    Tensor add(const Tensor& images);

   private:
    const StreamRig& network_;
    Tensor codes_;
    Replay replay_;
    RigStream stream_;
  };

  // It can be seeded "tiny" or "large" on MapAnything, or "small".
  StreamRig(const Weights& weights, std::string_view size);

  const RigFrontEnd& front_end() const { return *front_end_; }
  const RigBackEnd& back_end() const { return back_end_; }

  Size input_size(Size /*original*/) const override { return {kViewSide, kViewSide}; }
  // One more step of a rig whose cameras look outwards from a ring. They take turns at the images.
  NamedTensors evaluate(const Tensor& images) override;

 private:
  std::unique_ptr<RigFrontEnd> front_end_;
  RigBackEnd back_end_;
  std::unique_ptr<Run> trial_;
};

std::unique_ptr<Network> build_stream_rig(const Weights& weights, std::string_view size);

// Of either kind.
std::unique_ptr<RigFrontEnd> build_front_end(const Weights& weights, std::string_view size = "");
// The back end that goes with a front end of this width.
BackEndShape back_end_for(Index width, Index cameras);
Checkpoint with_front_end(Checkpoint back_end, const Checkpoint& front_end);

}  // namespace anyrig::nn
