#include "calibration/test_bank.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Eigenvalues>
#include <tbb/parallel_for.h>

#include "calibration/fundamental.hpp"
#include "calibration/lens_choice.hpp"

namespace anyrig {
namespace {

// Lengths are in half diagonals here.
struct Bank {
  double bend = 0;
  double cost = 0;
  std::vector<Mat3> matrices;
};

Bank fill_bank(std::span<const std::vector<PointPair>> pairs, double bend, double threshold) {
  Bank bank{bend};
  for (const std::vector<PointPair>& points : pairs) {
    const auto fit = fit_fundamental(points, bend, threshold);
    bank.cost += fit ? fit->cost : 1;
    if (fit && fit->is_unique) bank.matrices.push_back(fit->matrix);
  }
  return bank;
}

// From a straight lens to a fisheye of over 180 degrees.
Bank best_bank(std::span<const std::vector<PointPair>> pairs, double threshold) {
  constexpr double kBendStep = -0.1;
  constexpr double kClearGain = 0.95;
  std::array<Bank, 13> banks;
  tbb::parallel_for(0, static_cast<int>(banks.size()),
                    [&](int i) { banks[i] = fill_bank(pairs, i * kBendStep, threshold); });
  const Bank& best = *std::ranges::min_element(banks, {}, &Bank::cost);
  return best.cost < kClearGain * banks.front().cost ? best : banks.front();
}

// An essential matrix has two equal singular values, for which this is 0.
double imbalance(const Bank& bank, double focal) {
  const Eigen::DiagonalMatrix<double, 3> camera(focal, focal, 1);
  double sum = 0;
  for (const Mat3& fundamental : bank.matrices) {
    const Mat3 essential = camera * fundamental * camera;
    const Vec3 values = Eigen::SelfAdjointEigenSolver<Mat3>()
                            .computeDirect(essential.transpose() * essential, Eigen::EigenvaluesOnly)
                            .eigenvalues()
                            .cwiseAbs()
                            .cwiseSqrt();
    sum += (values[2] - values[1]) / (values[2] + values[1]);
  }
  return sum;
}

// Empty unless the score has a clear minimum: driving hardly gives one.
std::optional<double> best_focal(const Bank& bank) {
  constexpr std::size_t kMinMatrices = 3;
  constexpr double kShortest = 0.3;
  constexpr double kStep = 1.02;
  constexpr int kSteps = 170;
  constexpr int kFlank = 20;
  constexpr double kClearRise = 1.3;
  if (bank.matrices.size() < kMinMatrices) return std::nullopt;
  const auto focal_at = [](int step) { return kShortest * std::pow(kStep, step); };
  const auto score_at = [&](int step) { return imbalance(bank, focal_at(step)); };
  std::array<double, kSteps> scores{};
  for (int step = 0; step < kSteps; ++step) scores[step] = score_at(step);
  const int best = static_cast<int>(std::ranges::min_element(scores) - scores.begin());
  if (std::min(score_at(best - kFlank), score_at(best + kFlank)) < kClearRise * scores[best])
    return std::nullopt;
  return focal_at(best);
}

// A phone's, or less if that would make the lens bend more than an equidistant fisheye.
double ordinary_focal(double bend) {
  constexpr double kPhone = 1.25;
  return 1 / std::sqrt(std::max(-3 * bend, 1 / (kPhone * kPhone)));
}

std::vector<PointPair> about_centre(const ViewPair& pair, const Vec2& centre) {
  std::vector<PointPair> points;
  points.reserve(pair.first.size());
  for (std::size_t i = 0; i < pair.first.size(); ++i)
    points.push_back({(pair.first[i] - centre) / centre.norm(), (pair.second[i] - centre) / centre.norm()});
  return points;
}

}  // namespace

Lens guess_lens(int width, int height, std::span<const ViewPair> pairs) {
  const Vec2 centre = Vec2(width - 1, height - 1) / 2;
  const double unit_px = centre.norm();
  std::vector<std::vector<PointPair>> scaled;
  scaled.reserve(pairs.size());
  for (const ViewPair& pair : pairs) scaled.push_back(about_centre(pair, centre));
  const Bank bank = best_bank(scaled, scale_of(base_level_for(width, height)) / unit_px);
  const double focal = best_focal(bank).value_or(ordinary_focal(bank.bend));
  const Intrinsics straight{LensModel::kPinhole, width,      height,    focal * unit_px,
                            focal * unit_px,     centre.x(), centre.y()};
  return choose_lens(straight, [&](const Vec2& pixel) -> Vec3 {
    return straightened((pixel - centre) / unit_px, bank.bend).cwiseProduct(Vec3(1, 1, focal));
  });
}

void TestBank::add(int width, int height, const ViewPair& pair) {
  // Moving straight ahead says nothing of the focal length, and spreads the tracks evenly to all sides.
  constexpr double kMinCommonShare = 0.7;
  Vec2 common_flow = Vec2::Zero();
  double flow = 0;
  for (std::size_t i = 0; i < pair.first.size(); ++i) {
    common_flow += pair.second[i] - pair.first[i];
    flow += (pair.second[i] - pair.first[i]).norm();
  }
  if (common_flow.norm() <= kMinCommonShare * flow) return;
  const Vec2 centre = Vec2(width - 1, height - 1) / 2;
  unit_px_ = centre.norm();
  const auto fit =
      fit_fundamental(about_centre(pair, centre), 0, scale_of(base_level_for(width, height)) / unit_px_);
  if (fit && fit->is_unique) matrices_.push_back(fit->matrix);
}

std::optional<double> TestBank::focal_px() const {
  const std::optional<double> focal = best_focal({.matrices = matrices_});
  return focal ? std::optional(*focal * unit_px_) : std::nullopt;
}

}  // namespace anyrig
