#pragma once

// Tensors with their methods and operators. Include each function's own <ATen/ops/NAME.h>: all of them
// together take four times as long to compile.

#include <cstdint>
#include <map>
#include <string>

#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

namespace anyrig::nn {

using Tensor = at::Tensor;
using NamedTensors = std::map<std::string, Tensor>;
using Index = std::int64_t;

// In pixels, or in patches.
struct Size {
  Index width = 0;
  Index height = 0;

  Index area() const { return width * height; }
  Size operator/(Index patch) const { return {width / patch, height / patch}; }
  auto operator<=>(const Size&) const = default;
};

// Of [..., height, width].
inline Size size_of(const Tensor& images) { return {images.size(-1), images.size(-2)}; }

}  // namespace anyrig::nn
