#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace anyrig::lenses {

// r -> r * gain(r²), where gain(s) = (1 + n0 s + n1 s² + n2 s³ + n3 s⁴) / (1 + d0 s + d1 s² + d2 s³ + d3 s⁴).
struct RadialCurve {
  using Terms = std::array<double, 4>;
  Terms numerator{};
  Terms denominator{};

  struct Gain {
    double value;
    double derivative;  // with respect to r²

    double slope(double r_squared) const { return value + 2 * r_squared * derivative; }
  };

  Gain gain(double r_squared) const {
    const Gain top = polynomial(numerator, r_squared);
    if (denominator == Terms{}) return top;
    const Gain bottom = polynomial(denominator, r_squared);
    const double value = top.value / bottom.value;
    return {value, (top.derivative - value * bottom.derivative) / bottom.value};
  }

  double operator()(double r) const { return r * gain(r * r).value; }

  // The r in [0, max_r] that comes closest to `distorted`. The curve must rise over that range.
  double invert(double distorted, double max_r, double tolerance) const {
    constexpr int kMaxSteps = 100;
    double low = 0;
    double high = max_r;
    double r = std::min(distorted, max_r);
    for (int i = 0; i < kMaxSteps; ++i) {
      const Gain g = gain(r * r);
      const double error = r * g.value - distorted;
      const double step = error / g.slope(r * r);
      if (std::abs(step) < tolerance) return std::clamp(r - step, low, high);
      (error > 0 ? high : low) = r;
      if (high - low < tolerance * tolerance) break;
      // Newton's method overshoots where the curve flattens; bisection cannot.
      r = r - step > low && r - step < high ? r - step : (low + high) / 2;
    }
    return r;
  }

 private:
  static Gain polynomial(const Terms& k, double s) {
    const double s2 = s * s;
    return {1 + k[0] * s + s2 * (k[1] + k[2] * s + k[3] * s2),
            k[0] + 2 * k[1] * s + s2 * (3 * k[2] + 4 * k[3] * s)};
  }
};

// How far from 0 towards `end` a condition holds without a break.
template <typename Condition>
double extent_of(const Condition& holds, double end) {
  constexpr int kSteps = 2048;
  int step = 1;
  while (step < kSteps && holds(end * step / kSteps)) ++step;
  return end * (step - 1) / kSteps;
}

}  // namespace anyrig::lenses
