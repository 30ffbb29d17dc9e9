#pragma once

#include <optional>
#include <span>

#include "geometry/rig.hpp"
#include "learned/bridge_module.hpp"
#include "nn/rig/back_end.hpp"
#include "nn/rig/front_end.hpp"

// What StreamRig's two adapters share.
namespace anyrig {

// with_networks() for work that has a result.
template <typename Work>
auto guarded(const Work& work) {
  std::optional<decltype(work())> result;
  with_networks([&] { result.emplace(work()); });
  return std::move(*result);
}

nn::Tensor images_of(std::span<const cv::Mat> views);
nn::RigCalibration calibration_of(const Rig& pinholes);

// [poses, 4, 4].
nn::Tensor matrices_of(std::span<const SE3> poses);
// From the first three rows, on the CPU. Throws Error if they are not finite.
SE3 pose_of(const nn::Tensor& matrix);

inline nn::History history_of(bool is_long) { return is_long ? nn::History::kLong : nn::History::kFull; }

}  // namespace anyrig
