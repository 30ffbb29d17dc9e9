#include "calibration/significance.hpp"

#include <cmath>

#include <Eigen/Cholesky>

namespace anyrig {

// Empirical Bayes: a Gaussian prior of the likeliest size, against the hypothesis that nothing has turned.
Turn significant_part(const Turn& measured, const TurnMatrix& covariance) {
  constexpr double kLogOddsOfNoTurn = 4;
  const auto log_likelihood = [&](const Eigen::LLT<TurnMatrix>& total) {
    return -measured.dot(total.solve(measured)) / 2 - total.matrixLLT().diagonal().array().log().sum();
  };
  double best = log_likelihood(covariance.llt()) + kLogOddsOfNoTurn;
  Turn believed = Turn::Zero();
  for (int step = 0; step < 24; ++step) {
    const double variance = std::pow(0.005 * kDegree, 2) * std::exp2(step);
    const Eigen::LLT<TurnMatrix> total(covariance + variance * TurnMatrix::Identity());
    if (const double likelihood = log_likelihood(total); likelihood > best) {
      best = likelihood;
      believed = variance * total.solve(measured);
    }
  }
  return believed;
}

}  // namespace anyrig
