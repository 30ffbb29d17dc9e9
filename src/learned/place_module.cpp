#include <mutex>

#include <libdeflate.h>

#include "learned/bridge_module.hpp"
#include "learned/place_network.hpp"
#include "nn/catalogue.hpp"
#include "nn/checkpoint/mapped_file.hpp"

namespace anyrig {
namespace {

std::string checksum_of(const std::filesystem::path& path) {
  const nn::MappedFile file(path);
  return c10::str(std::hex, libdeflate_crc32(0, file.bytes().data(), file.bytes().size()));
}

class TorchPlaceNetwork final : public PlaceNetwork {
 public:
  explicit TorchPlaceNetwork(const NetworkChoice& choice) {
    with_networks([&] {
      const nn::Weights weights = load_weights(choice);
      model_ = nn::load_as<nn::PlaceModel>(weights, "a place model");
      id_ = {std::string(nn::architecture_of(weights).name) + '-' + checksum_of(choice.weights),
             static_cast<float>(model_->threshold())};
    });
  }

  const PlaceModelId& id() const override { return id_; }

  std::vector<float> describe(const cv::Mat& image) override {
    const std::lock_guard lock(mutex_);
    std::vector<float> embedding;
    with_networks([&] {
      const nn::Tensor pixels = to_tensor(image, model_->input_size({image.cols, image.rows}));
      const nn::Tensor result = model_->describe(pixels.unsqueeze(0)).contiguous();
      embedding.assign(result.const_data_ptr<float>(), result.const_data_ptr<float>() + result.numel());
    });
    if (!std::ranges::all_of(embedding, [](float value) { return std::isfinite(value); }))
      throw Error("the place model's numbers overflow; check its weights");
    return embedding;
  }

 private:
  std::unique_ptr<nn::PlaceModel> model_;
  PlaceModelId id_;
  std::mutex mutex_;
};

}  // namespace

PlaceNetwork* anyrig_load_place_network(const NetworkChoice& choice) { return new TorchPlaceNetwork(choice); }

}  // namespace anyrig
