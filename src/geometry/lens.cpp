#include "geometry/lens.hpp"

#include <algorithm>
#include <span>
#include <string>
#include <variant>

#include "geometry/error.hpp"
#include "geometry/lenses/double_sphere.hpp"
#include "geometry/lenses/equirectangular.hpp"
#include "geometry/lenses/extended_unified.hpp"
#include "geometry/lenses/kannala_brandt.hpp"
#include "geometry/lenses/pinhole.hpp"
#include "geometry/lenses/radial_tangential.hpp"
#include "geometry/lenses/unified.hpp"

namespace anyrig {
namespace {

// Each maps between directions and the plane m, where pixel = (fx mx + cx, fy my + cy).
using AnyModel =
    std::variant<lenses::Pinhole, lenses::RadialTangential<lenses::Pinhole>, lenses::KannalaBrandt,
                 lenses::Unified, lenses::RadialTangential<lenses::Unified>, lenses::ExtendedUnified,
                 lenses::DoubleSphere, lenses::Equirectangular>;

void require(bool condition, const Intrinsics& intrinsics, const char* need) {
  if (condition) return;
  throw Error("the " + std::string(name_of(intrinsics.model)) + " lens model needs " + need);
}

template <typename Ideal>
AnyModel with_distortion(const Ideal& ideal, std::span<const double> coefficients) {
  if (std::ranges::all_of(coefficients, [](double k) { return k == 0; })) return ideal;
  return lenses::RadialTangential(ideal, coefficients);
}

AnyModel make_model(const Intrinsics& in) {
  const std::span<const double> k = in.coefficients;
  const auto is_finite = [](double value) { return std::isfinite(value); };
  require(in.width > 0 && in.height > 0, in, "a positive image width and height");
  require(in.fx > 0 && in.fy > 0 && is_finite(in.fx + in.fy), in, "positive, finite focal lengths fx and fy");
  require(is_finite(in.cx + in.cy), in, "a finite principal point cx, cy");
  require(std::ranges::all_of(k, is_finite), in, "finite coefficients");

  switch (in.model) {
    case LensModel::kPinhole:
      require(k.empty() || k.size() == 4 || k.size() == 5 || k.size() == 8, in,
              "0, 4, 5 or 8 coefficients: k1 k2 p1 p2 [k3 [k4 k5 k6]]");
      return with_distortion(lenses::Pinhole(), k);
    case LensModel::kKannalaBrandt:
      require(k.size() == 4, in, "4 coefficients: k1 k2 k3 k4");
      return lenses::KannalaBrandt({k[0], k[1], k[2], k[3]});
    case LensModel::kUnified:
      require(k.size() == 1 || k.size() == 5, in, "1 or 5 coefficients: xi [k1 k2 p1 p2]");
      require(k[0] > -1, in, "xi above -1");
      return with_distortion(lenses::Unified(k[0]), k.subspan(1));
    case LensModel::kExtendedUnified:
      require(k.size() == 2, in, "2 coefficients: alpha beta");
      require(k[0] >= 0 && k[0] <= 1 && k[1] > 0, in, "alpha between 0 and 1, and a positive beta");
      return lenses::ExtendedUnified(k[0], k[1]);
    case LensModel::kDoubleSphere:
      require(k.size() == 2, in, "2 coefficients: xi alpha");
      require(k[0] > -1 && k[0] <= 1 && k[1] >= 0 && k[1] <= 1, in,
              "xi between -1 and 1, and alpha between 0 and 1");
      return lenses::DoubleSphere(k[0], k[1]);
    case LensModel::kEquirectangular:
      require(k.empty(), in, "an empty list of coefficients");
      return lenses::Equirectangular();
  }
  throw Error("lens model " + std::to_string(static_cast<int>(in.model)) + " is unknown to this version");
}

}  // namespace

std::string_view name_of(LensModel model) {
  switch (model) {
    case LensModel::kPinhole:
      return "pinhole";
    case LensModel::kKannalaBrandt:
      return "kannala-brandt";
    case LensModel::kUnified:
      return "unified";
    case LensModel::kExtendedUnified:
      return "extended-unified";
    case LensModel::kDoubleSphere:
      return "double-sphere";
    case LensModel::kEquirectangular:
      return "equirectangular";
  }
  return "unknown";
}

struct Lens::Model {
  AnyModel any;
  Vec2 focal_px;
  Vec2 centre_px;
};

Lens::Lens(Intrinsics intrinsics)
    : intrinsics_(std::move(intrinsics)),
      model_(std::make_shared<const Model>(Model{
          make_model(intrinsics_), {intrinsics_.fx, intrinsics_.fy}, {intrinsics_.cx, intrinsics_.cy}})) {}

std::optional<Vec2> Lens::project(const Vec3& direction) const {
  const auto to_pixel = [&](const auto& model) -> std::optional<Vec2> {
    const std::optional<Vec2> m = model.project(direction);
    if (!m) return std::nullopt;
    return model_->focal_px.cwiseProduct(*m) + model_->centre_px;
  };
  return std::visit(to_pixel, model_->any);
}

Mat23 Lens::project_jacobian(const Vec3& direction) const {
  return model_->focal_px.asDiagonal() *
         std::visit([&](const auto& model) { return model.jacobian(direction); }, model_->any);
}

std::optional<Vec3> Lens::unproject(const Vec2& pixel) const {
  const Vec2 m = (pixel - model_->centre_px).cwiseQuotient(model_->focal_px);
  if (!std::isfinite(m.squaredNorm())) return std::nullopt;
  return std::visit([&](const auto& model) { return model.unproject(m); }, model_->any);
}

double Lens::focal_px() const { return project_jacobian(Vec3::UnitZ()).diagonal().mean(); }

}  // namespace anyrig
