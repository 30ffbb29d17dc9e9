#include "optimize/panel_kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

// Tiles are arrays of vectors, which instruction sets with vectors of unknown size do not allow.
#if defined(__aarch64__) || defined(__riscv)
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_ALL_SVE | HWY_RVV)
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optimize/panel_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, kPanelPadding>;
using Vector = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kTag));

HWY_INLINE void subtract_from(double* target, Vector amount, int count) {
  if (count >= kLanes) {
    hn::StoreU(hn::Sub(hn::LoadU(kTag, target), amount), kTag, target);
  } else {
    hn::StoreN(hn::Sub(hn::LoadU(kTag, target), amount), kTag, target, count);
  }
}

// c -= a bᵀ, for N columns of c and as many rows as fit in registers.
struct Product {
  const double* a;
  const double* b;
  std::ptrdiff_t stride;  // of a and b
  int depth;
  double* c;
  std::ptrdiff_t c_stride;
};

template <int N, int kVectors>
HWY_INLINE void subtract_tile(const Product& p, int rows) {
  Vector sums[N][kVectors];
#pragma GCC unroll 8
  for (auto& column : sums) {
#pragma GCC unroll 2
    for (Vector& sum : column) sum = hn::Zero(kTag);
  }
  for (std::ptrdiff_t k = 0; k < p.depth * p.stride; k += p.stride) {
#pragma GCC unroll 8
    for (int j = 0; j < N; ++j) {
#pragma GCC unroll 2
      for (std::ptrdiff_t v = 0; v < kVectors; ++v) {
        sums[j][v] = hn::MulAdd(hn::LoadU(kTag, p.a + k + v * kLanes), hn::Set(kTag, p.b[k + j]), sums[j][v]);
      }
    }
  }
#pragma GCC unroll 8
  for (int j = 0; j < N; ++j) {
#pragma GCC unroll 2
    for (int row = 0; row < kVectors * kLanes; row += kLanes) {
      subtract_from(p.c + j * p.c_stride + row, sums[j][row / kLanes], rows - row);
    }
  }
}

constexpr int kTileRows = 2 * kLanes;

template <int N>
void subtract_product(const Product& product, int rows) {
  if (rows > kLanes) {
    subtract_tile<N, 2>(product, rows);
  } else {
    subtract_tile<N, 1>(product, rows);
  }
}

// The Cholesky factorisation of the top N x N block of a column of blocks, and the division of the rest by
// it.
template <int N>
bool finish_column(double* column, std::ptrdiff_t stride, int rows) {
  const auto at = [&](int i, int j) -> double& { return column[j * stride + i]; };
  std::array<double, N> inverse_pivots;
#pragma GCC unroll 8
  for (int j = 0; j < N; ++j) {
    if (!(at(j, j) > 0 && std::isfinite(at(j, j)))) return false;
    at(j, j) = std::sqrt(at(j, j));
    inverse_pivots[j] = 1 / at(j, j);
    for (int i = j + 1; i < N; ++i) {
      at(i, j) *= inverse_pivots[j];
      for (int k = j + 1; k <= i; ++k) at(i, k) -= at(i, j) * at(k, j);
    }
  }
  for (int row = N; row < rows; row += kLanes) {
    Vector x[N];
#pragma GCC unroll 8
    for (int j = 0; j < N; ++j) {
      x[j] = hn::LoadU(kTag, &at(row, j));
#pragma GCC unroll 8
      for (int k = 0; k < j; ++k) x[j] = hn::NegMulAdd(x[k], hn::Set(kTag, at(j, k)), x[j]);
      x[j] = hn::Mul(x[j], hn::Set(kTag, inverse_pivots[j]));
    }
#pragma GCC unroll 8
    for (int j = 0; j < N; ++j) hn::StoreN(x[j], kTag, &at(row, j), rows - row);
  }
  return true;
}

template <int N>
bool factorize_blocks(const PanelView& panel) {
  for (int j = 0; j < panel.width; ++j) {
    const double* finished = panel.block(j, 0);
    double* column = panel.block(j, j);
    const int rows = (panel.height - j) * N;
    for (int row = 0; j > 0 && row < rows; row += kTileRows) {
      subtract_product<N>({finished + row, finished, panel.stride(), j * N, column + row, panel.stride()},
                          rows - row);
    }
    if (!finish_column<N>(column, panel.stride(), rows)) return false;
  }
  return true;
}

template <int N>
void update_blocks(const PanelView& source, std::span<const int> positions, int column_count,
                   const PanelView& target) {
  const int count = static_cast<int>(positions.size());
  const int first = source.height - count;
  // Rows that are neighbours in the target too are one run, and share vectors.
  for (int begin = 0, end = 1; begin < count; begin = end++) {
    while (end < count && positions[end] == positions[end - 1] + 1) ++end;
    const int rows = (end - begin) * N;
    for (int row = 0; row < rows; row += kTileRows) {
      const int last_block = begin + (std::min(row + kTileRows, rows) - 1) / N;
      for (int j = 0; j < column_count && j <= last_block; ++j) {
        subtract_product<N>(
            {source.block(first + begin, 0) + row, source.block(first + j, 0), source.stride(),
             source.width * N, target.block(positions[begin], positions[j]) + row, target.stride()},
            rows - row);
      }
    }
  }
}

bool factorize(const PanelView& panel) {
  return panel.block_size == 6 ? factorize_blocks<6>(panel) : factorize_blocks<7>(panel);
}

void update(const PanelView& source, std::span<const int> positions, int column_count,
            const PanelView& target) {
  (source.block_size == 6 ? update_blocks<6> : update_blocks<7>)(source, positions, column_count, target);
}

void forward(const PanelView& panel, double* x) {
  const std::ptrdiff_t rows = panel.stride();
  for (int j = 0; j < panel.width * panel.block_size; ++j) {
    const double* column = panel.values + j * rows;
    x[j] /= column[j];
    const Vector factor = hn::Set(kTag, x[j]);
    // Every column cuts x into the same vectors, so that each load finds the last store whole.
    std::ptrdiff_t i = j + 1;
    for (; (rows - i) % kLanes != 0; ++i) x[i] -= column[i] * x[j];
    for (; i < rows; i += kLanes) {
      hn::StoreU(hn::NegMulAdd(hn::LoadU(kTag, column + i), factor, hn::LoadU(kTag, x + i)), kTag, x + i);
    }
  }
}

void backward(const PanelView& panel, double* x) {
  const std::ptrdiff_t rows = panel.stride();
  for (int j = panel.width * panel.block_size - 1; j >= 0; --j) {
    const double* column = panel.values + j * rows;
    Vector sums = hn::Zero(kTag);
    std::ptrdiff_t i = rows;
    for (; i - kLanes > j; i -= kLanes) {
      sums = hn::MulAdd(hn::LoadU(kTag, column + i - kLanes), hn::LoadU(kTag, x + i - kLanes), sums);
    }
    double rest = x[j] - hn::ReduceSum(kTag, sums);
    while (--i > j) rest -= column[i] * x[i];
    x[j] = rest / column[j];
  }
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {

HWY_EXPORT(factorize);
HWY_EXPORT(update);
HWY_EXPORT(forward);
HWY_EXPORT(backward);

bool factorize_panel(const PanelView& panel) { return HWY_DYNAMIC_DISPATCH(factorize)(panel); }

void update_panel(const PanelView& source, std::span<const int> positions, int column_count,
                  const PanelView& target) {
  HWY_DYNAMIC_DISPATCH(update)(source, positions, column_count, target);
}

void substitute_forward(const PanelView& panel, double* x) { HWY_DYNAMIC_DISPATCH(forward)(panel, x); }

void substitute_backward(const PanelView& panel, double* x) { HWY_DYNAMIC_DISPATCH(backward)(panel, x); }

}  // namespace anyrig
#endif
