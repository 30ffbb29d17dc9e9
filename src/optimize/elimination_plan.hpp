#pragma once

#include <span>
#include <utility>
#include <vector>

namespace anyrig {

// The shape of a sparse Cholesky factor, counted in blocks. Neighbouring columns with nearly the same rows
// are gathered in dense panels (supernodes), so that the arithmetic is matrix products.
struct EliminationPlan {
  // What a finished panel subtracts from one later panel.
  struct Update {
    int target;
    int first_row;       // of the source: the first that is a column of the target
    int column_count;    // how many rows from there are columns of the target
    int first_position;  // in `positions`: where each row from `first_row` on sits in the target
  };

  struct Panel {
    int first_column;
    int width;
    std::vector<int> rows;  // ascending, starting with the panel's own columns
    std::vector<Update> updates;

    int height() const { return static_cast<int>(rows.size()); }
    int position_of(int row) const;
  };

  std::vector<int> column_of_unknown;
  std::vector<int> panel_of_column;
  std::vector<Panel> panels;
  std::vector<int> positions;
};

// Orders the unknowns by approximate minimum degree, to keep the factor sparse.
EliminationPlan plan_elimination(int size, std::span<const std::pair<int, int>> links);

}  // namespace anyrig
