#include "calibration/pair_fit.hpp"

#include <array>
#include <cmath>

#include <Eigen/Cholesky>
#include <Eigen/QR>

#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr std::array kKernelWidthsPx{1.5, 0.6, 0.2, 0.0, 0.0};  // on top of each match's own noise
constexpr double kInlierPx = 0.5;
constexpr int kMinPairInliers = 30;
constexpr double kMinInlierShare = 0.65;
// Neighbouring patches share their errors, so many matches know less than their number suggests.
constexpr double kVarianceInflation = 3;
// What to expect of each term of the lens pattern. The linear ones come from focal lengths, which are often
// off.
constexpr double kLensTermPx = 0.05;
constexpr double kLinearTermPx = 0.3;
// A parallax of half a typical field of view changes the pattern by as much as its own size.
constexpr double kFullParallaxRad = 0.6;

using LensTerms = Eigen::Matrix<double, kLensTerms, 1>;

// Legendre polynomials of the place in the image, up to degree 3. The two lenses see a point at different
// places, so those up to degree 2 come again, times the parallax.
LensTerms lens_pattern(const Lens& first, const Vec2& pixel, double parallax) {
  const auto legendre = [](double x) {
    return std::array{1.0, 1.732 * x, 1.118 * (3 * x * x - 1), 1.323 * x * (5 * x * x - 3)};
  };
  const std::array across = legendre(2 * pixel.x() / first.width() - 1);
  const std::array down = legendre(2 * pixel.y() / first.height() - 1);
  LensTerms terms;
  int count = 0;
  for (int degree = 0; degree <= 3; ++degree) {
    for (int i = 0; i <= degree; ++i) terms[count++] = across[i] * down[degree - i];
  }
  terms.tail<6>() = parallax / kFullParallaxRad * terms.head<6>();
  return terms;
}

// The matches' offsets, as linear functions of the error.
struct Offsets {
  Eigen::MatrixXd slopes;
  Eigen::VectorXd at_zero;
  Eigen::ArrayXd variances;

  Offsets(const CameraPair& pair, std::span<const PairMatch> matches, const Turn& turn)
      : slopes(matches.size(), kErrorTerms), at_zero(matches.size()), variances(matches.size()) {
    const Epipolar epipolar(pair.second_from_first, turn);
    for (int i = 0; const PairMatch& match : matches) {
      const EpipolarOffset offset = epipolar.offset_of(match.first, match.second);
      slopes.row(i) << offset.slope.transpose(),
          lens_pattern(pair.first, match.pixel, offset.parallax).transpose();
      at_zero[i] = offset.across - offset.slope.dot(turn);
      variances[i++] = match.sigma_rad * match.sigma_rad;
    }
  }

  Eigen::ArrayXd at(const PairError& error) const { return at_zero + slopes * error; }
};

// How many times larger the offsets' variance is than the patches predict, and at least 1.
double excess_variance(const Eigen::ArrayXd& offsets, const Eigen::ArrayXd& variances) {
  constexpr double kMedianSquare = 0.455;  // of a standard normal number
  const Eigen::ArrayXd squares = offsets.square() / variances;
  return std::max(1.0, median(std::vector(squares.begin(), squares.end())) / kMedianSquare);
}

// The lens pattern's prior, given that it resembles no rotation over the shared view.
Eigen::MatrixXd lens_covariance(const CameraPair& pair) {
  LensTerms sigmas = LensTerms::Constant(kLensTermPx * pair.pixel_rad());
  sigmas.segment<2>(1).setConstant(kLinearTermPx * pair.pixel_rad());
  const Epipolar epipolar(pair.second_from_first, Turn::Zero());
  Eigen::MatrixXd likeness = Eigen::MatrixXd::Zero(kLensTerms, 3);
  for (const Vec2& pixel : pair.shared_grid()) {
    const Vec3 first = *pair.first.unproject(pixel);
    const Vec3 second = epipolar.direction_of(first, pair.typical_inverse_range()).normalized();
    const EpipolarOffset offset = epipolar.offset_of(first, second);
    likeness += sigmas.cwiseProduct(lens_pattern(pair.first, pixel, offset.parallax)) *
                offset.slope.head<3>().transpose();
  }
  const Eigen::MatrixXd basis =
      sigmas.asDiagonal() *
      Eigen::MatrixXd(likeness.householderQr().householderQ()).rightCols(kLensTerms - 3);
  return basis * basis.transpose();
}

}  // namespace

PairBelief initial_belief(const CameraPair& pair) {
  PairError sigmas = PairError::Constant(1e-5 * pair.pixel_rad());  // to keep the covariance invertible
  sigmas.head<3>().setConstant(3 * kDegree);
  sigmas.segment<2>(3).setConstant(1 * kDegree);
  PairBelief belief{PairError::Zero(), sigmas.cwiseAbs2().asDiagonal()};
  belief.covariance.bottomRightCorner<kLensTerms, kLensTerms>() += lens_covariance(pair);
  return belief;
}

PairFit fit_matches(const CameraPair& pair, std::span<const PairMatch> matches, const PairBelief& prior,
                    const Turn& start) {
  if (std::ssize(matches) < kMinPairInliers) return {};
  const double pixel_rad = pair.pixel_rad();
  const Offsets offsets(pair, matches, start);
  const PairErrorMatrix prior_information = prior.covariance.llt().solve(PairErrorMatrix::Identity());
  PairFit fit{.error = prior.mean};
  fit.error.head<5>() = start;
  for (const double width_px : kKernelWidthsPx) {
    const Eigen::ArrayXd values = offsets.at(fit.error);
    const double excess = width_px > 0 ? 1 : excess_variance(values, offsets.variances);
    const Eigen::ArrayXd variances = excess * offsets.variances + std::pow(width_px * pixel_rad, 2);
    // Geman and McClure's kernel, three standard deviations wide.
    const Eigen::ArrayXd weights =
        1 / (kVarianceInflation * variances * (1 + values.square() / (9 * variances)).square());
    const Eigen::MatrixXd weighted = weights.matrix().asDiagonal() * offsets.slopes;
    fit.information = weighted.transpose() * offsets.slopes;
    fit.gradient = weighted.transpose() * values.matrix();
    const PairErrorMatrix hessian = fit.information + prior_information;
    const PairError step = -hessian.llt().solve(fit.gradient + prior_information * (fit.error - prior.mean));
    fit.error += step;
    fit.gradient += fit.information * step;
  }

  const Eigen::ArrayXd values = offsets.at(fit.error);
  for (int i = 0; i < values.size(); ++i) {
    if (!(std::abs(values[i]) < kInlierPx * pixel_rad)) continue;
    const Turn slope = offsets.slopes.row(i).head<5>();
    fit.leverage += slope * slope.transpose();
    fit.lens_pattern_rad +=
        std::pow(offsets.slopes.row(i).tail<kLensTerms>().dot(fit.error.tail<kLensTerms>()), 2);
    fit.inliers.push_back(matches[i]);
  }
  const auto count = static_cast<double>(fit.inliers.size());
  if (count < kMinPairInliers || count < kMinInlierShare * static_cast<double>(matches.size())) return {};
  fit.leverage /= count;
  fit.lens_pattern_rad = std::sqrt(fit.lens_pattern_rad / count);
  return fit;
}

}  // namespace anyrig
