// Nistér's method. The pairs confine E to x X + y Y + z Z + W. Being essential adds ten cubic equations,
// from which x and y are eliminated to leave a polynomial of degree ten in z.
#include "geometry/five_point.hpp"

#include <algorithm>
#include <string_view>

#include "geometry/polynomial.hpp"

namespace anyrig {
namespace {

using Vec9 = Eigen::Matrix<double, 9, 1>;
using Basis = Eigen::Matrix<double, 9, 4>;  // X, Y, Z and W, each flattened

// Polynomials in (x, y, z, w), where w = 1.
using Linear = Eigen::Vector4d;
using Quadratic = Eigen::Matrix4d;
using Cubic = Eigen::Matrix<double, 1, 20>;
using Equations = std::array<Cubic, 10>;

constexpr double kMaxRoot = 1e6;

// The first ten are eliminated.
constexpr std::array<std::string_view, 20> kMonomials = {
    "xxx", "yyy", "xxy", "xyy", "xxz", "xxw", "yyz", "yyw", "xyz", "xyw",  //
    "xww", "xzw", "xzz", "yww", "yzw", "yzz", "www", "zww", "zzw", "zzz"};

// The monomial that variables i, j and k multiply to, at 16 i + 4 j + k.
constexpr std::array<std::ptrdiff_t, 64> kMonomialOfProduct = [] {
  constexpr std::string_view kNames = "xyzw";
  std::array<std::ptrdiff_t, 64> table{};
  for (std::size_t i = 0; i < table.size(); ++i) {
    std::array<std::size_t, 3> variables = {i / 16, i / 4 % 4, i % 4};
    std::ranges::sort(variables);
    const std::array<char, 3> name = {kNames[variables[0]], kNames[variables[1]], kNames[variables[2]]};
    table[i] = std::ranges::find(kMonomials, std::string_view(name.data(), 3)) - kMonomials.begin();
  }
  return table;
}();

Quadratic times(const Linear& a, const Linear& b) { return a * b.transpose(); }

// The sum over k of quadratic[k] * linear[k].
Cubic dot(const std::array<Quadratic, 3>& quadratic, const std::array<Linear, 3>& linear) {
  Cubic sum = Cubic::Zero();
  for (int i = 0; i < 4; ++i) {
    const Quadratic terms =
        quadratic[0] * linear[0][i] + quadratic[1] * linear[1][i] + quadratic[2] * linear[2][i];
    for (int jk = 0; jk < 16; ++jk) sum[kMonomialOfProduct[16 * i + jk]] += terms(jk);
  }
  return sum;
}

// Gram-Schmidt: project out the five constraints, then take four directions from what is left.
Basis null_space(const std::array<Vec3, 5>& first, const std::array<Vec3, 5>& second) {
  Eigen::Matrix<double, 9, 9> remaining = Eigen::Matrix<double, 9, 9>::Identity();
  const auto take = [&](const Vec9& direction) {
    Vec9 unit = remaining.lazyProduct(direction).normalized();
    remaining -= unit.lazyProduct(unit.transpose());
    return unit;
  };
  for (int i = 0; i < 5; ++i) take(Vec9(Mat3(second[i] * first[i].transpose()).data()));
  Basis basis;
  for (int i = 0; i < 4; ++i) {
    int longest = 0;
    remaining.diagonal().maxCoeff(&longest);
    basis.col(i) = take(remaining.col(longest));
  }
  // Motion along an axis can have no share of W. An arbitrary reflection of the basis gives it one.
  const Linear mirror = Linear(0.37, -0.61, 0.53, 0.43).normalized();
  return basis - 2 * Vec9(basis.lazyProduct(mirror)).lazyProduct(mirror.transpose());
}

// det E = 0 and (E Eᵀ - trace(E Eᵀ) / 2) E = 0.
Equations essential_equations(const Basis& basis) {
  const auto e = [&](int row, int column) -> Linear { return basis.row(row % 3 + 3 * (column % 3)); };
  std::array<std::array<Quadratic, 3>, 3> gram;
  std::array<Quadratic, 3> cofactors;
  for (int i = 0; i < 3; ++i) {
    cofactors[i] = times(e(1, i + 1), e(2, i + 2)) - times(e(1, i + 2), e(2, i + 1));
    for (int j = 0; j <= i; ++j) {
      gram[i][j] = gram[j][i] = times(e(i, 0), e(j, 0)) + times(e(i, 1), e(j, 1)) + times(e(i, 2), e(j, 2));
    }
  }
  const Quadratic half_trace = (gram[0][0] + gram[1][1] + gram[2][2]) / 2;

  Equations equations;
  for (int i = 0; i < 3; ++i) {
    gram[i][i] -= half_trace;
    for (int j = 0; j < 3; ++j) equations[3 * i + j] = dot(gram[i], {e(0, j), e(1, j), e(2, j)});
  }
  equations[9] = dot(cofactors, {e(0, 0), e(0, 1), e(0, 2)});
  return equations;
}

// Gauss-Jordan elimination. Only rows 4 to 9 are used afterwards, so the others stay unfinished.
void eliminate(Equations& rows) {
  for (int i = 0; i < 10; ++i) {
    const auto size = [i](const Cubic& row) { return std::abs(row[i]); };
    rows[i].swap(*std::ranges::max_element(rows.begin() + i, rows.end(), {}, size));
    rows[i] *= 1 / rows[i][i];
    for (int j = std::min(i, 4); j < 10; ++j) {
      if (j != i) rows[j] -= double{rows[j][i]} * rows[i];
    }
  }
}

// a - z b, in which the leading monomials cancel: the factors of x, y and 1, as polynomials in z.
std::array<Polynomial, 3> cancel_leading(const Cubic& a, const Cubic& b) {
  return {Polynomial{a[10], a[11] - b[10], a[12] - b[11], -b[12]},
          Polynomial{a[13], a[14] - b[13], a[15] - b[14], -b[15]},
          Polynomial{a[16], a[17] - b[16], a[18] - b[17], a[19] - b[18], -b[19]}};
}

}  // namespace

std::vector<Mat3> solve_five_point(const std::array<Vec3, 5>& first, const std::array<Vec3, 5>& second) {
  const Basis basis = null_space(first, second);
  Equations rows = essential_equations(basis);
  eliminate(rows);

  // These three rows, times (x, y, 1), vanish.
  const auto k = cancel_leading(rows[4], rows[5]);
  const auto l = cancel_leading(rows[6], rows[7]);
  const auto m = cancel_leading(rows[8], rows[9]);
  const Polynomial determinant = m[0] * (k[1] * l[2] - k[2] * l[1]) + m[1] * (k[2] * l[0] - k[0] * l[2]) +
                                 m[2] * (k[0] * l[1] - k[1] * l[0]);

  std::vector<Mat3> solutions;
  for (const double z : determinant.roots_between(-kMaxRoot, kMaxRoot)) {
    const auto at_z = [z](const std::array<Polynomial, 3>& row) {
      return Vec3(row[0](z), row[1](z), row[2](z));
    };
    const Vec3 xy1 = at_z(k).cross(at_z(l));
    const Vec9 flat = basis.lazyProduct(Linear(xy1.x(), xy1.y(), z * xy1.z(), xy1.z()));
    const Mat3 essential = Mat3(flat.data()) * std::sqrt(2 / flat.squaredNorm());
    if (essential.allFinite()) solutions.push_back(essential);
  }
  return solutions;
}

}  // namespace anyrig
