// The ways of writing a lens that several formats share.

#include <algorithm>

#include <opencv2/core.hpp>

#include "io/rigs/formats.hpp"

namespace anyrig {

void set_size(Intrinsics& lens, double width, double height, const std::string& place) {
  for (const double side : {width, height}) {
    if (!(side >= 1 && side < 1e6 && side == std::floor(side)))
      throw Error(place + " must give the images' width and height in pixels");
  }
  lens.width = static_cast<int>(width);
  lens.height = static_cast<int>(height);
}

Intrinsics lens_from_matrix(std::span<const double> k, const std::string& distortion_model,
                            std::vector<double> coefficients, const std::string& place) {
  if (k[6] != 0 || k[7] != 0)
    throw Error(place + ": the camera matrix must end in 0 0 1; check that it is not transposed");
  // A skew of under a thousandth of the focal length moves no pixel by much more than half its width.
  if (!(std::abs(k[1]) + std::abs(k[3]) <= 1e-3 * std::abs(k[0])))
    throw Error(place + ": the camera matrix has skew, which is not supported; calibrate without it");
  Intrinsics lens{LensModel::kPinhole, 0, 0, k[0], k[4], k[2], k[5], std::move(coefficients)};
  std::vector<double>& d = lens.coefficients;
  const auto drop_zeros_after = [&](std::size_t count) {
    while (d.size() > count && d.back() == 0) d.pop_back();
  };

  const std::string model = lower_case(distortion_model);
  if (model.starts_with("equi") || model == "fisheye" || model.starts_with("kannala")) {
    lens.model = LensModel::kKannalaBrandt;
    drop_zeros_after(4);
  } else if (model == "plumb_bob" || model == "rational_polynomial" || model == "radtan") {
    drop_zeros_after(8);
    if (d.size() > 8) {
      throw Error(place + ": thin prism and tilt coefficients are not supported; calibrate with at most " +
                  "k1 k2 p1 p2 k3 k4 k5 k6");
    }
  } else {
    drop_zeros_after(0);
    if (!d.empty() || !(model.empty() || model == "none")) {
      throw Error(place + ": distortion_model `" + distortion_model +
                  "` is not supported; use plumb_bob, rational_polynomial or equidistant");
    }
  }
  return lens;
}

// The matrix is K [I | t], where t is the translation of cam_from_body.
CalibratedCamera camera_from_projection(std::span<const double> p, const std::string& place) {
  if (p[1] != 0 || p[4] != 0 || p[8] != 0 || p[9] != 0 || p[10] != 1 || !(p[0] > 0 && p[5] > 0))
    throw Error(place + ": expected a rectified camera's projection, `fx 0 cx tx 0 fy cy ty 0 0 1 tz`");
  const Intrinsics lens{LensModel::kPinhole, 0, 0, p[0], p[5], p[2], p[6], {}};
  const Vec3 t((p[3] - lens.cx * p[11]) / lens.fx, (p[7] - lens.cy * p[11]) / lens.fy, p[11]);
  return {place, lens, SE3(SO3(), -t)};
}

// A ray at θ from the axis lies atan(2 tan(w / 2) tan θ) / w from the centre. That is odd and smooth in θ, as
// Kannala and Brandt's polynomial is.
Intrinsics lens_from_fov(Intrinsics pinhole, double w, const std::string& place) {
  constexpr int kSamples = 64;
  constexpr int kTerms = 5;
  constexpr double kMaxErrorPx = 0.1;
  w = std::abs(w);
  if (w < 1e-6 || !(pinhole.fx > 0 && pinhole.fy > 0)) return pinhole;
  const double corner = std::hypot(std::max(pinhole.cx, pinhole.width - pinhole.cx) / pinhole.fx,
                                   std::max(pinhole.cy, pinhole.height - pinhole.cy) / pinhole.fy);
  const double gain = 2 * std::tan(w / 2);
  const double widest = std::atan(std::tan(std::min(corner * w, 1.55)) / gain);
  if (!(w < 3 && widest > 0)) throw Error(place + ": the fov coefficient must be an angle below 3 radians");

  cv::Mat1d powers(kSamples, kTerms);
  cv::Mat1d radii(kSamples, 1);
  for (int i = 0; i < kSamples; ++i) {
    const double theta = widest * (i + 1) / kSamples;
    for (int term = 0; term < kTerms; ++term) powers(i, term) = std::pow(theta, 2 * term + 1);
    radii(i) = std::atan(gain * std::tan(theta)) / w;
  }
  cv::Mat1d fit;
  cv::solve(powers, radii, fit, cv::DECOMP_SVD);
  if (!(cv::norm(powers * fit, radii, cv::NORM_INF) * pinhole.fx < kMaxErrorPx)) {
    throw Error(place +
                ": no supported lens comes within 0.1 pixels of this fov lens; calibrate as equidistant");
  }
  pinhole.model = LensModel::kKannalaBrandt;
  pinhole.fx *= fit(0);
  pinhole.fy *= fit(0);
  pinhole.coefficients = {fit(1) / fit(0), fit(2) / fit(0), fit(3) / fit(0), fit(4) / fit(0)};
  return pinhole;
}

}  // namespace anyrig
