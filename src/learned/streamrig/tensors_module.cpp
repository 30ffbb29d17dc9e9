#include "learned/streamrig/tensors_module.hpp"

#include <ATen/ops/from_blob.h>
#include <ATen/ops/stack.h>

namespace anyrig {

using nn::Tensor;

Tensor images_of(std::span<const cv::Mat> views) {
  std::vector<Tensor> images;
  for (const cv::Mat& view : views) images.push_back(to_tensor(view, {nn::kViewSide, nn::kViewSide}));
  return at::stack(images);
}

Tensor matrices_of(std::span<const SE3> poses) {
  std::vector<float> numbers;
  for (const SE3& pose : poses) {
    const Eigen::Matrix4f columns = pose.matrix().transpose().cast<float>();
    numbers.insert(numbers.end(), columns.data(), columns.data() + columns.size());
  }
  return at::from_blob(numbers.data(), {std::ssize(poses), 4, 4}, at::kFloat).clone();
}

SE3 pose_of(const Tensor& matrix) {
  const Tensor numbers = matrix.to(at::kDouble).contiguous();
  const Eigen::Map<const Eigen::Matrix<double, 3, 4, Eigen::RowMajor>> rows(numbers.const_data_ptr<double>());
  if (!rows.allFinite()) throw Error("StreamRig gave a pose that is not finite; its weights are damaged");
  return {Eigen::Quaterniond(Mat3(rows.leftCols<3>())).normalized(), rows.col(3)};
}

nn::RigCalibration calibration_of(const Rig& pinholes) {
  std::vector<double> intrinsics;
  std::vector<SE3> poses;
  for (const Camera& camera : pinholes) {
    const Intrinsics& lens = camera.lens.intrinsics();
    intrinsics.insert(intrinsics.end(), {lens.fx, lens.fy, lens.cx, lens.cy});
    // MapAnything counts the cameras that are not exactly at the origin.
    poses.push_back(poses.empty() ? SE3() : pinholes.front().rig_from_cam.inverse() * camera.rig_from_cam);
  }
  return {at::from_blob(intrinsics.data(), {std::ssize(pinholes), 4}, at::kDouble).to(at::kFloat),
          matrices_of(poses)};
}

}  // namespace anyrig
