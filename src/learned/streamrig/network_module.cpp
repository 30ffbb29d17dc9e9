#include "learned/streamrig/network.hpp"
#include "learned/streamrig/tensors_module.hpp"
#include "nn/catalogue.hpp"
#include "nn/rig/stream_rig.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

class Network : public StreamRigNetwork {
 public:
  explicit Network(const nn::Weights& weights)
      : network_(nn::load_as<nn::StreamRig>(weights, "a StreamRig model")), metadata_(weights.metadata()) {}

  int cameras() const override { return static_cast<int>(network_->back_end().shape().cameras); }
  const nn::Metadata& metadata() const override { return metadata_; }

  Stream start(const Rig& pinholes, const StreamRigCard& card) const override {
    const auto run = guarded([&] {
      return std::make_shared<nn::StreamRig::Run>(*network_, calibration_of(pinholes), card.block,
                                                  history_of(card.long_history));
    });
    return [run](std::span<const cv::Mat> views) {
      return guarded([&] { return pose_of(run->add(images_of(views))); });
    };
  }

 private:
  std::unique_ptr<nn::StreamRig> network_;
  nn::Metadata metadata_;
};

}  // namespace

extern "C" StreamRigNetwork* anyrig_load_streamrig(const NetworkChoice& choice,
                                                   const std::function<fs::path()>& front_end) {
  return guarded([&] {
    const nn::Weights weights = load_weights(choice);
    if (!weights.has("resampler.latents") || weights.has(nn::kFrontEndPart)) return new Network(weights);
    const fs::path other = front_end();
    return new Network({nn::with_front_end(nn::read_checkpoint(choice.weights), nn::read_checkpoint(other)),
                        choice.weights.string() + " with " + other.string(), weights.compute()});
  });
}

}  // namespace anyrig
