#pragma once

#include "nn/tensor.hpp"

namespace anyrig::nn {

// Quaternions [..., 4] in the order x, y, z, w, of any length, to matrices [..., 3, 3].
Tensor rotation_from_quaternion(const Tensor& quaternions);

// [..., 4, 4] from [..., 3, 3] and [..., 3].
Tensor rigid_transform(const Tensor& rotations, const Tensor& translations);
Tensor invert_rigid(const Tensor& transforms);

// A camera's nine numbers are a translation, a quaternion, and the vertical and horizontal fields of view.
// Whether the transform is world_from_cam or its inverse depends on the network.
Tensor transform_of_nine(const Tensor& nine);
// [..., 4]: fx, fy, cx, cy. The principal point is the image's centre, and the first pixel's centre is (0,
// 0).
Tensor intrinsics_of_nine(const Tensor& nine, Size image);

}  // namespace anyrig::nn
