#include <opencv2/core.hpp>

#include "calibration/nearest_rotation.hpp"
#include "geometry/statistics.hpp"
#include "learned/bridge_module.hpp"
#include "learned/geometry_network.hpp"
#include "nn/catalogue.hpp"

namespace anyrig {
namespace {

// Confidences have no common scale, but the least of them lie on the sky and on edges.
cv::Mat1f confident_depth(cv::Mat1f depth, const cv::Mat1f& confidence) {
  constexpr double kDroppedShare = 0.2;
  constexpr int kStride = 11;
  std::vector<float> samples;
  for (int i = 0; i < static_cast<int>(confidence.total()); i += kStride) samples.push_back(confidence(i));
  return depth.setTo(0, confidence < quantile(std::move(samples), kDroppedShare));
}

std::vector<GeometryNetwork::Output> outputs_of(const nn::WindowGeometry& geometry) {
  std::vector<GeometryNetwork::Output> outputs;
  const cv::Mat1f lenses = to_mat(geometry.intrinsics);
  for (int view = 0; view < lenses.rows; ++view) {
    const cv::Mat1f values = to_mat(geometry.world_from_cam[view]);
    const cv::Mat1f confidence = to_mat(geometry.confidence[view]);
    if (!cv::checkRange(values) || !cv::checkRange(confidence)) return {};
    const Eigen::Matrix4d pose = Eigen::Map<const Eigen::Matrix4f>(values[0]).transpose().cast<double>();
    outputs.push_back({{nearest_rotation(pose.topLeftCorner<3, 3>()), pose.topRightCorner<3, 1>()},
                       {LensModel::kPinhole, confidence.cols, confidence.rows, lenses(view, 0),
                        lenses(view, 1), lenses(view, 2), lenses(view, 3)},
                       confident_depth(to_mat(geometry.depth[view]), confidence)});
  }
  return outputs;
}

class TorchGeometry : public GeometryNetwork {
 public:
  explicit TorchGeometry(const NetworkChoice& choice)
      : model_(nn::load_as<nn::GeometryModel>(load_weights(choice), "a geometry model")) {}

  Habits habits() const override {
    const nn::WindowHabits habits = model_->habits();
    return {habits.views, habits.overlap, habits.keeps_scale};
  }

  cv::Size input_size(cv::Size original) const override {
    const nn::Size size = model_->input_size({original.width, original.height});
    return {static_cast<int>(size.width), static_cast<int>(size.height)};
  }

  Encoding encode(const Input& input) override {
    Encoding encoding;
    with_networks([&] {
      encoding = std::make_shared<nn::Encoding>(
          model_->encode(to_tensor(input.bgr, {input.bgr.cols, input.bgr.rows})));
    });
    return encoding;
  }

  std::vector<Output> advance(std::span<const Encoding> views, int overlap) override {
    return run(views, overlap);
  }
  std::vector<Output> infer(std::span<const Encoding> views) override { return run(views, std::nullopt); }

  void reset() override {
    with_networks([&] { model_->reset(); });
  }

 private:
  // On the side, unless there is an overlap with the stream.
  std::vector<Output> run(std::span<const Encoding> views, std::optional<int> overlap) {
    std::vector<nn::Encoding> encodings;
    for (const Encoding& view : views) encodings.push_back(*static_cast<const nn::Encoding*>(view.get()));
    std::vector<Output> outputs;
    with_networks([&] {
      outputs = outputs_of(overlap ? model_->advance(encodings, *overlap) : model_->infer(encodings));
    });
    return outputs;
  }

  std::unique_ptr<nn::GeometryModel> model_;
};

}  // namespace

void anyrig_load_geometry(const NetworkChoice& choice, std::shared_ptr<GeometryNetwork>& network) {
  with_networks([&] { network = std::make_shared<TorchGeometry>(choice); });
}

}  // namespace anyrig
