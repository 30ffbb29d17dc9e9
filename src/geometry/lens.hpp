#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "geometry/types.hpp"

namespace anyrig {

// The numbers are stored in maps: never reuse one.
enum class LensModel : std::uint8_t {
  kPinhole = 0,          // k1 k2 p1 p2 [k3 [k4 k5 k6]], or none
  kKannalaBrandt = 1,    // k1 k2 k3 k4
  kUnified = 2,          // xi [k1 k2 p1 p2]
  kExtendedUnified = 3,  // alpha beta
  kDoubleSphere = 4,     // xi alpha
  kEquirectangular = 5,  // none; fx and fy are pixels per radian
};

std::string_view name_of(LensModel model);

struct Intrinsics {
  LensModel model = LensModel::kPinhole;
  int width = 0;
  int height = 0;
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  std::vector<double> coefficients;

  bool operator==(const Intrinsics&) const = default;
};

// Maps between directions in the camera's frame and pixels. The first pixel's centre is (0, 0).
class Lens {
 public:
  // Throws Error if the numbers cannot describe a lens.
  explicit Lens(Intrinsics intrinsics);

  // Empty where the model is not one-to-one. The pixel may lie outside the image.
  std::optional<Vec2> project(const Vec3& direction) const;

  // The derivative of project(), for a direction that it accepts.
  Mat23 project_jacobian(const Vec3& direction) const;

  // A unit bearing, or empty for a pixel that no direction reaches.
  std::optional<Vec3> unproject(const Vec2& pixel) const;

  bool contains(const Vec2& pixel, double margin_px = 0) const {
    return pixel.x() >= margin_px && pixel.y() >= margin_px && pixel.x() <= width() - 1 - margin_px &&
           pixel.y() <= height() - 1 - margin_px;
  }

  // Pixels per radian on the optical axis.
  double focal_px() const;

  int width() const { return intrinsics_.width; }
  int height() const { return intrinsics_.height; }
  const Intrinsics& intrinsics() const { return intrinsics_; }

 private:
  struct Model;

  Intrinsics intrinsics_;
  std::shared_ptr<const Model> model_;  // immutable, so copies share it
};

}  // namespace anyrig
