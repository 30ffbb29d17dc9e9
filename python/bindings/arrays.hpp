#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <opencv2/core/mat.hpp>

#include "geometry/rig.hpp"

// Between the library's types and what anyrig/_types.py is made from.
namespace anyrig {

struct Results;
struct Robot;

namespace python {

namespace nb = nanobind;

using Pixels = nb::ndarray<nb::ro, nb::device::cpu>;

// Messages name files, whose names need not be UTF-8.
inline nb::object text_of(const std::string& text) {
  return nb::steal(PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
}

// A new array of this shape, filled row by row.
template <typename Number, typename Fill>
nb::object array_of(std::initializer_list<std::size_t> shape, const Fill& fill) {
  std::size_t size = 1;
  for (const std::size_t length : shape) size *= length;
  auto* const numbers = new std::vector<Number>(std::max<std::size_t>(size, 1));
  const nb::capsule owner(numbers,
                          [](void* data) noexcept { delete static_cast<std::vector<Number>*>(data); });
  fill(numbers->data());
  return nb::ndarray<nb::numpy, Number>(numbers->data(), shape, owner).cast();
}

nb::object array_of(const Eigen::Ref<const Eigen::MatrixXd>& matrix);

// Without a copy. Throws Error unless the array is of the camera's size, and each of its rows is one block.
cv::Mat view_of(const Pixels& pixels, const Rig& rig, std::size_t camera);

// From calibration files, or from Camera objects. Throws Error.
Rig rig_of(nb::handle calibration);
nb::list cameras_of(const Rig& rig);

// The robots are listed as far as they are in the results' world.
nb::dict map_of(const Results& results, bool unit_is_spacing, std::span<const Robot> robots);

}  // namespace python
}  // namespace anyrig
