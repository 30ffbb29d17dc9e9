#include "calibration/turn_filter.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Cholesky>

namespace anyrig {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kStates = kErrorTerms + 5;
constexpr double kKnockRad = 0.5 * kDegree;
constexpr double kKnockProbability = 1e-5;
constexpr double kRateSwitchProbability = 0.02;
// More than vibration: where stereo matching begins to fail, or, for yaw, depth does.
constexpr double kSuddenPx = 2;
constexpr double kSuddenRad = 0.4 * kDegree;

MatrixXd error_from_state() {
  MatrixXd matrix = MatrixXd::Identity(kErrorTerms, kStates);
  matrix.topRightCorner<5, 5>().setIdentity();
  return matrix;
}

// What a fit says of the turn alone, as normal equations at the predicted turn, given the predicted
// covariance of the whole error. More process noise changes the fit's likelihood through these only.
struct Surprise {
  TurnMatrix information;
  Turn gradient;

  double log_likelihood(const TurnMatrix& noise) const {
    const TurnMatrix root = noise.llt().matrixL();
    const Eigen::LLT<TurnMatrix> factor(TurnMatrix::Identity() + root.transpose() * information * root);
    const Turn whitened = factor.matrixL().solve(root.transpose() * gradient);
    return whitened.squaredNorm() / 2 - factor.matrixLLT().diagonal().array().log().sum();
  }
};

// With covariance P = L Lᵀ and new information H, the posterior's is L (I + Lᵀ H L)⁻¹ Lᵀ.
MatrixXd posterior_covariance(const MatrixXd& covariance, const MatrixXd& information) {
  const MatrixXd root = covariance.llt().matrixL();
  MatrixXd inner = root.transpose() * information * root;
  inner.diagonal().array() += 1;
  const MatrixXd half = inner.llt().matrixL().solve(root.transpose());
  return half.transpose() * half;
}

}  // namespace

TurnFilter::TurnFilter(const CameraPair& pair)
    : pixel_rad_(pair.pixel_rad()),
      mean_(VectorXd::Zero(kStates)),
      covariance_(1e-14 * MatrixXd::Identity(kStates, kStates)) {
  const auto by_first = Epipolar(pair.second_from_first, Turn::Zero()).turn_by_first();
  wander_ = by_first * by_first.transpose();
  wander_.diagonal().head<3>().array() += 1;
  covariance_.topLeftCorner<kErrorTerms, kErrorTerms>() = initial_belief(pair).covariance;
}

PairBelief TurnFilter::belief() const {
  const MatrixXd sum = error_from_state();
  return {sum * mean_, sum * covariance_ * sum.transpose()};
}

PairBelief TurnFilter::open_belief() const {
  PairBelief open = belief();
  open.covariance.topLeftCorner<5, 5>() += kKnockRad * kKnockRad * wander_;
  return open;
}

bool TurnFilter::predict(double elapsed_s, const MatrixXd& information, const VectorXd& gradient) {
  const MatrixXd absorbed = information.topRows(5) * posterior_covariance(belief().covariance, information);
  const Surprise surprise{information.topLeftCorner(5, 5) - absorbed * information.leftCols(5),
                          gradient.head(5) - absorbed * gradient};
  const auto drift = [&](Eigen::Index rate) -> TurnMatrix {
    return std::pow(kRates[rate] * kDegree, 2) * elapsed_s * wander_;
  };
  const TurnMatrix knock = kKnockRad * kKnockRad * wander_;

  // The rate is a hidden Markov chain. A knock says nothing about it.
  RateWeights odds = (rate_probabilities_ + kRateSwitchProbability / kRates.size()).log();
  for (int rate = 0; rate < odds.size(); ++rate) odds[rate] += surprise.log_likelihood(drift(rate));
  Eigen::Index likeliest = 0;
  const double best = odds.maxCoeff(&likeliest);
  const bool knocked = surprise.log_likelihood(knock) + std::log(kKnockProbability) > best;
  if (!knocked) rate_probabilities_ = (odds - best).exp() / (odds - best).exp().sum();
  covariance_.bottomRightCorner<5, 5>() += knocked ? knock : drift(likeliest);
  return knocked;
}

bool TurnFilter::update(TimeNs time_ns, const PairFit& fit) {
  const MatrixXd information = fit.information;
  const VectorXd gradient = fit.gradient + fit.information * (belief().mean - fit.error);
  const double elapsed_s = std::max(to_seconds(time_ns - last_ns_.value_or(time_ns)), 1e-3);
  const bool knocked = last_ns_ && predict(elapsed_s, information, gradient);
  last_ns_ = time_ns;

  const MatrixXd sum = error_from_state();
  covariance_ = posterior_covariance(covariance_, sum.transpose() * information * sum);
  const VectorXd correction = -covariance_ * (sum.transpose() * gradient);
  mean_ += correction;

  const Turn step = correction.tail<5>();
  const bool sudden =
      fit.offset_rad(step) > kSuddenPx * pixel_rad_ || (knocked && step.head<3>().norm() > kSuddenRad);
  if (!sudden) flex_.update(step.head<3>(), elapsed_s);
  return sudden;
}

}  // namespace anyrig
