#pragma once

#include <array>
#include <initializer_list>
#include <vector>

namespace anyrig {

// A polynomial in one variable, of the low degree that minimal solvers reduce to.
class Polynomial {
 public:
  static constexpr int kMaxDegree = 10;

  Polynomial() = default;

  // The constant comes first.
  Polynomial(std::initializer_list<double> coefficients);

  double operator()(double x) const {
    double value = 0;
    for (int i = degree_; i >= 0; --i) value = value * x + coefficients_[i];
    return value;
  }

  Polynomial operator+(const Polynomial& other) const { return plus(1, other); }
  Polynomial operator-(const Polynomial& other) const { return plus(-1, other); }
  Polynomial operator*(const Polynomial& other) const;
  Polynomial operator*(double factor) const { return Polynomial().plus(factor, *this); }

  // Where the sign changes between `low` and `high`, in ascending order.
  std::vector<double> roots_between(double low, double high) const;

 private:
  Polynomial plus(double factor, const Polynomial& other) const;
  Polynomial derivative() const;

  std::array<double, kMaxDegree + 1> coefficients_{};
  int degree_ = 0;
};

}  // namespace anyrig
