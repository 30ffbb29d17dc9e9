#include "optimize/elimination_plan.hpp"

#include <algorithm>
#include <numeric>

#include <Eigen/OrderingMethods>

namespace anyrig {
namespace {

using Links = std::span<const std::pair<int, int>>;
using Panel = EliminationPlan::Panel;

// Up to this size, factorising in any order costs less than finding a good one.
constexpr int kMaxUnorderedSize = 24;
// A strip of a panel this wide stays in the first-level cache.
constexpr int kMaxPanelWidth = 12;
// The share of a panel that may be zeros, stored to make it wider.
constexpr double kMaxPadding = 0.15;

std::vector<int> order_unknowns(int size, Links links) {
  std::vector<int> column_of_unknown(size);
  std::iota(column_of_unknown.begin(), column_of_unknown.end(), 0);
  if (size <= kMaxUnorderedSize) return column_of_unknown;

  // Eigen's ordering needs the diagonal too.
  Eigen::VectorXi counts = Eigen::VectorXi::Ones(size);
  for (const auto& [row, column] : links) ++counts[column];
  Eigen::SparseMatrix<char> pattern(size, size);
  pattern.reserve(counts);
  for (int i = 0; i < size; ++i) pattern.insert(i, i) = 1;
  for (const auto& [row, column] : links) pattern.insert(row, column) = 1;

  Eigen::AMDOrdering<int>::PermutationType unknown_of_column;
  Eigen::AMDOrdering<int>()(pattern.selfadjointView<Eigen::Lower>(), unknown_of_column);
  for (int column = 0; column < size; ++column)
    column_of_unknown[unknown_of_column.indices()[column]] = column;
  return column_of_unknown;
}

// The factor's rows below each column's diagonal. A column passes its rows on to the first of them.
std::vector<std::vector<int>> rows_below_diagonal(const std::vector<int>& column_of_unknown, Links links) {
  std::vector<std::vector<int>> below(column_of_unknown.size());
  for (const auto& [a, b] : links) {
    const auto [column, row] = std::minmax(column_of_unknown[a], column_of_unknown[b]);
    below[column].push_back(row);
  }
  for (std::vector<int>& rows : below) std::ranges::sort(rows);

  std::vector<int> merged;
  for (const std::vector<int>& rows : below) {
    if (rows.size() < 2) continue;
    std::vector<int>& parent = below[rows.front()];
    merged.clear();
    std::set_union(rows.begin() + 1, rows.end(), parent.begin(), parent.end(), std::back_inserter(merged));
    parent = merged;
  }
  return below;
}

// A panel may take in the next column if that is its last column's parent: then it has all the panel's rows.
int panel_width_from(int first, const std::vector<std::vector<int>>& below) {
  int width = 1;
  auto needed = static_cast<double>(below[first].size() + 1);
  for (int next = first + 1; width < kMaxPanelWidth; ++next, ++width) {
    if (below[next - 1].empty() || below[next - 1].front() != next) break;
    const auto height = static_cast<double>(below[next].size() + 1);
    needed += height;
    const double stored = (width + 1) * (height + width / 2.0);
    if (stored - needed > kMaxPadding * stored) break;
  }
  return width;
}

void plan_updates(Panel& source, EliminationPlan& plan) {
  for (int first = source.width; first < source.height();) {
    const int target_index = plan.panel_of_column[source.rows[first]];
    const Panel& target = plan.panels[target_index];
    const int count = source.position_of(target.first_column + target.width) - first;
    source.updates.push_back({target_index, first, count, static_cast<int>(plan.positions.size())});
    for (int i = first, position = 0; i < source.height(); ++i) {
      while (target.rows[position] != source.rows[i]) ++position;
      plan.positions.push_back(position);
    }
    first += count;
  }
}

}  // namespace

int EliminationPlan::Panel::position_of(int row) const {
  return static_cast<int>(std::ranges::lower_bound(rows, row) - rows.begin());
}

EliminationPlan plan_elimination(int size, Links links) {
  EliminationPlan plan;
  plan.column_of_unknown = order_unknowns(size, links);
  const std::vector<std::vector<int>> below = rows_below_diagonal(plan.column_of_unknown, links);

  for (int first = 0; first < size;) {
    const int width = panel_width_from(first, below);
    const std::vector<int>& tail = below[first + width - 1];
    std::vector<int> rows(width + tail.size());
    std::iota(rows.begin(), rows.begin() + width, first);
    std::ranges::copy(tail, rows.begin() + width);
    plan.panel_of_column.resize(first + width, static_cast<int>(plan.panels.size()));
    plan.panels.push_back({first, width, std::move(rows)});
    first += width;
  }
  for (Panel& panel : plan.panels) plan_updates(panel, plan);
  return plan;
}

}  // namespace anyrig
