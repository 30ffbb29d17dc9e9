#include "geometry/polynomial.hpp"

#include <algorithm>
#include <cmath>

namespace anyrig {
namespace {

// Halves the interval in log(1 + |x|), so that a far end costs few steps.
double middle_of(double a, double b) {
  if (a * b < 0) return 0;
  return std::copysign(std::sqrt((1 + std::abs(a)) * (1 + std::abs(b))) - 1, a + b);
}

// Newton's method, falling back on bisection when it leaves the bracket or crawls.
double root_in_bracket(const Polynomial& f, const Polynomial& slope, double negative, double positive) {
  constexpr int kMaxSteps = 60;
  double x = middle_of(negative, positive);
  double last_step = std::abs(positive - negative);
  for (int i = 0; i < kMaxSteps; ++i) {
    const double value = f(x);
    double next = x - value / slope(x);
    if (std::abs(next - x) < 1e-9 * (1 + std::abs(x))) return next;
    (value < 0 ? negative : positive) = x;
    const bool is_good = (next - negative) * (next - positive) < 0 && std::abs(next - x) < last_step / 2;
    if (!is_good) next = middle_of(negative, positive);
    last_step = std::abs(next - x);
    x = next;
  }
  return x;
}

}  // namespace

Polynomial::Polynomial(std::initializer_list<double> coefficients)
    : degree_(static_cast<int>(coefficients.size()) - 1) {
  std::ranges::copy(coefficients, coefficients_.begin());
}

Polynomial Polynomial::plus(double factor, const Polynomial& other) const {
  Polynomial sum = *this;
  sum.degree_ = std::max(degree_, other.degree_);
  for (int i = 0; i <= other.degree_; ++i) sum.coefficients_[i] += factor * other.coefficients_[i];
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial product;
  product.degree_ = degree_ + other.degree_;
  for (int i = 0; i <= degree_; ++i) {
    for (int j = 0; j <= other.degree_; ++j) {
      product.coefficients_.at(i + j) += coefficients_[i] * other.coefficients_[j];
    }
  }
  return product;
}

Polynomial Polynomial::derivative() const {
  Polynomial result;
  result.degree_ = degree_ - 1;
  for (int i = 1; i <= degree_; ++i) result.coefficients_[i - 1] = i * coefficients_[i];
  return result;
}

// Between two roots of its derivative, a polynomial has at most one.
std::vector<double> Polynomial::roots_between(double low, double high) const {
  if (degree_ < 1) {
    std::vector<double> none;
    none.reserve(kMaxDegree);
    return none;
  }
  const Polynomial slope = derivative();
  std::vector<double> roots = slope.roots_between(low, high);
  roots.push_back(high);
  std::size_t count = 0;
  double left = low;
  double left_value = (*this)(low);
  for (const double right : roots) {
    const double right_value = (*this)(right);
    if (left_value < 0 && right_value >= 0) roots[count++] = root_in_bracket(*this, slope, left, right);
    if (left_value > 0 && right_value <= 0) roots[count++] = root_in_bracket(*this, slope, right, left);
    left = right;
    left_value = right_value;
  }
  roots.resize(count);
  return roots;
}

}  // namespace anyrig
