#include "learned/bridge_module.hpp"

#include <ATen/ops/from_blob.h>
#include <opencv2/imgproc.hpp>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "nn/error.hpp"

namespace anyrig {

void with_networks(const std::function<void()>& work) {
  const auto limit =
      static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  nn::use_threads(std::min(limit, tbb::this_task_arena::max_concurrency()));
  try {
    work();
  } catch (const nn::Error& error) {
    throw Error(error.what());
  } catch (const c10::OutOfMemoryError&) {
    throw OutOfMemory("the GPU's memory ran out; use a smaller model, or --device cpu");
  } catch (const c10::Error& error) {
    const std::string cause = error.what_without_backtrace();
    if (cause.find("DefaultCPUAllocator") != std::string::npos)
      throw OutOfMemory("memory ran out; use a smaller model");
    throw Error("the network failed: " + cause);
  }
}

nn::Weights load_weights(const NetworkChoice& choice) {
  return nn::Weights::load(choice.weights, nn::choose_compute(choice.device, choice.precision));
}

nn::Tensor to_tensor(const cv::Mat& image, nn::Size size) {
  const cv::Size wanted(static_cast<int>(size.width), static_cast<int>(size.height));
  const bool grows = wanted.width > image.cols || wanted.height > image.rows;
  cv::Mat resized, rgb;
  cv::resize(image, resized, wanted, 0, 0, grows ? cv::INTER_CUBIC : cv::INTER_AREA);
  cv::cvtColor(resized, rgb, image.channels() == 1 ? cv::COLOR_GRAY2RGB : cv::COLOR_BGR2RGB);
  return at::from_blob(rgb.data, {size.height, size.width, 3}, at::kByte).permute({2, 0, 1}).contiguous() /
         255;
}

cv::Mat to_mat(const nn::Tensor& map) {
  const nn::Tensor flat = map.cpu().contiguous();
  return cv::Mat(static_cast<int>(map.size(0)), static_cast<int>(map.size(1)), CV_32F, flat.data_ptr<float>())
      .clone();
}

}  // namespace anyrig
