#pragma once

#include <span>

namespace anyrig {

// The kernels read whole vectors, so this many doubles must follow each panel's values.
constexpr int kPanelPadding = 8;

// A dense column-major matrix of square blocks, 6 or 7 wide. Its top is a diagonal part of a symmetric
// matrix, of which only the lower triangle has meaning.
struct PanelView {
  double* values;
  int block_size;
  int height;  // in blocks
  int width;   // in blocks

  std::ptrdiff_t stride() const { return std::ptrdiff_t{height} * block_size; }
  double* block(int row, int column) const { return values + (column * stride() + row) * block_size; }
};

// [A; B] -> [L; B L⁻ᵀ], where A = L Lᵀ is the panel's top. False if A is not positive definite.
bool factorize_panel(const PanelView& panel);

// target -= S Tᵀ, where S is the last `positions.size()` block rows of the source, and T the first
// `column_count` of those. `positions` says which of the target's rows each belongs to.
void update_panel(const PanelView& source, std::span<const int> positions, int column_count,
                  const PanelView& target);

// With the factorised panel [L; B] and one entry of x per row: top = L⁻¹ top, then rest -= B top.
void substitute_forward(const PanelView& panel, double* x);

// top = L⁻ᵀ (top - Bᵀ rest).
void substitute_backward(const PanelView& panel, double* x);

}  // namespace anyrig
