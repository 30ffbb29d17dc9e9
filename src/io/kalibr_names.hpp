#pragma once

#include <array>
#include <string_view>

#include "geometry/lens.hpp"

namespace anyrig {

// How Kalibr spells a lens model. Its `intrinsics` are the lens's first `leading` coefficients and then
// fx fy cx cy; the other coefficients are its `distortion_coeffs`.
struct KalibrName {
  LensModel model;
  std::string_view camera_model;
  std::string_view distortion_model;
  int leading;
};

// Kalibr itself has no equirectangular camera.
constexpr std::array<KalibrName, 6> kKalibrNames{{
    {LensModel::kPinhole, "pinhole", "radtan", 0},
    {LensModel::kKannalaBrandt, "pinhole", "equidistant", 0},
    {LensModel::kUnified, "omni", "radtan", 1},
    {LensModel::kExtendedUnified, "eucm", "none", 2},
    {LensModel::kDoubleSphere, "ds", "none", 2},
    {LensModel::kEquirectangular, "equirectangular", "none", 0},
}};

}  // namespace anyrig
