#include "nn/blocks/cameras.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/stack.h>

namespace anyrig::nn {

Tensor rotation_from_quaternion(const Tensor& quaternions) {
  // R = I + 2 (w K + K²) / |q|², where K is the cross product with the vector part.
  const std::vector<Tensor> q = quaternions.unbind(-1);
  const Tensor zero = at::full_like(q[0], 0);
  const Tensor cross =
      at::stack({zero, -q[2], q[1], q[2], zero, -q[0], -q[1], q[0], zero}, -1).unflatten(-1, {3, 3});
  const auto per_matrix = [](const Tensor& x) { return x.unsqueeze(-1).unsqueeze(-1); };
  return at::eye(3, quaternions.options()) +
         2 * (per_matrix(q[3]) * cross + cross.matmul(cross)) / per_matrix(quaternions.square().sum(-1));
}

Tensor rigid_transform(const Tensor& rotations, const Tensor& translations) {
  const Tensor top = at::cat({rotations, translations.unsqueeze(-1)}, -1);
  return at::cat({top, at::eye(4, top.options())[3].expand_as(top.slice(-2, 0, 1))}, -2);
}

Tensor invert_rigid(const Tensor& transforms) {
  const Tensor top = transforms.slice(-2, 0, 3), back = top.slice(-1, 0, 3).transpose(-1, -2);
  return rigid_transform(back, -back.matmul(top.slice(-1, 3)).squeeze(-1));
}

Tensor transform_of_nine(const Tensor& nine) {
  return rigid_transform(rotation_from_quaternion(nine.slice(-1, 3, 7)), nine.slice(-1, 0, 3));
}

Tensor intrinsics_of_nine(const Tensor& nine, Size image) {
  const auto width = static_cast<double>(image.width), height = static_cast<double>(image.height);
  const Tensor slopes = (nine.slice(-1, 7) / 2).tan().clamp_min(1e-6);
  const Tensor fx = width / 2 / slopes.select(-1, 1), fy = height / 2 / slopes.select(-1, 0);
  return at::stack({fx, fy, at::full_like(fx, (width - 1) / 2), at::full_like(fx, (height - 1) / 2)}, -1);
}

}  // namespace anyrig::nn
