#include "optimize/block_system.hpp"

#include <vector>

#include <tbb/parallel_for.h>

#include "optimize/elimination_plan.hpp"
#include "optimize/panel_kernels.hpp"

namespace anyrig {
namespace {

// In products of blocks: about 50 microseconds, below which waking another thread gains nothing.
constexpr double kMinParallelWork = 10'000;

}  // namespace

template <int N>
struct BlockSystem<N>::Factor {
  // Where one of the caller's blocks goes.
  struct Slot {
    int panel;
    int row;
    int column;
    bool transposed;
  };

  EliminationPlan plan;
  std::vector<Slot> slots;
  std::vector<double> values;
  std::vector<PanelView> views;

  void allocate() {
    const auto size_of = [](const EliminationPlan::Panel& panel) {
      return panel.rows.size() * panel.width * N * N + kPanelPadding;
    };
    std::size_t total = 0;
    for (const auto& panel : plan.panels) total += size_of(panel);
    values.resize(total);
    double* next = values.data();
    for (const auto& panel : plan.panels) {
      views.push_back({next, N, panel.height(), panel.width});
      next += size_of(panel);
    }
  }

  void add_slot(int row_unknown, int column_unknown) {
    const auto [column, row] =
        std::minmax(plan.column_of_unknown[row_unknown], plan.column_of_unknown[column_unknown]);
    const int index = plan.panel_of_column[column];
    const EliminationPlan::Panel& panel = plan.panels[index];
    slots.push_back({index, panel.position_of(row), column - panel.first_column,
                     row != plan.column_of_unknown[row_unknown]});
  }

  void load(std::span<const Block> blocks) {
    std::ranges::fill(values, 0.0);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const PanelView& view = views[slots[i].panel];
      Eigen::Map<Block, 0, Eigen::OuterStride<>> place(view.block(slots[i].row, slots[i].column),
                                                       Eigen::OuterStride<>(view.stride()));
      if (slots[i].transposed) {
        place = blocks[i].transpose();
      } else {
        place = blocks[i];
      }
    }
  }

  // Each update has a target of its own, so the result does not depend on the threads.
  void update_later_panels(const EliminationPlan::Panel& panel, const PanelView& view) const {
    const auto apply = [&](std::size_t i) {
      const EliminationPlan::Update& update = panel.updates[i];
      update_panel(view,
                   std::span(plan.positions).subspan(update.first_position, view.height - update.first_row),
                   update.column_count, views[update.target]);
    };
    const double below = view.height - view.width;
    if (below * below * view.width / 2 >= kMinParallelWork) {
      tbb::parallel_for(std::size_t{0}, panel.updates.size(), apply, tbb::simple_partitioner());
    } else {
      for (std::size_t i = 0; i < panel.updates.size(); ++i) apply(i);
    }
  }
};

template <int N>
BlockSystem<N>::BlockSystem(int size, std::span<const std::pair<int, int>> links)
    : factor_(std::make_unique<Factor>()) {
  factor_->plan = plan_elimination(size, links);
  factor_->allocate();
  factor_->slots.reserve(size + links.size());
  for (int i = 0; i < size; ++i) factor_->add_slot(i, i);
  for (const auto& [row, column] : links) factor_->add_slot(row, column);
}

template <int N>
BlockSystem<N>::BlockSystem(BlockSystem&&) noexcept = default;
template <int N>
BlockSystem<N>& BlockSystem<N>::operator=(BlockSystem&&) noexcept = default;
template <int N>
BlockSystem<N>::~BlockSystem() = default;

template <int N>
bool BlockSystem<N>::factorize(std::span<const Block> blocks) {
  factor_->load(blocks);
  for (std::size_t i = 0; i < factor_->views.size(); ++i) {
    if (!factorize_panel(factor_->views[i])) return false;
    factor_->update_later_panels(factor_->plan.panels[i], factor_->views[i]);
  }
  return true;
}

template <int N>
Eigen::VectorXd BlockSystem<N>::solve(const Eigen::VectorXd& right_side) const {
  using Columns = Eigen::Matrix<double, N, Eigen::Dynamic>;
  const EliminationPlan& plan = factor_->plan;
  const auto size = static_cast<Eigen::Index>(plan.column_of_unknown.size());
  Columns x(N, size);
  for (Eigen::Index i = 0; i < size; ++i) x.col(plan.column_of_unknown[i]) = right_side.segment<N>(N * i);

  Columns gathered(N, size);
  const auto substitute = [&](std::size_t panel, auto kernel) {
    const std::vector<int>& rows = plan.panels[panel].rows;
    for (int i = 0; i < std::ssize(rows); ++i) gathered.col(i) = x.col(rows[i]);
    kernel(factor_->views[panel], gathered.data());
    for (int i = 0; i < std::ssize(rows); ++i) x.col(rows[i]) = gathered.col(i);
  };
  for (std::size_t panel = 0; panel < plan.panels.size(); ++panel) substitute(panel, substitute_forward);
  for (std::size_t panel = plan.panels.size(); panel-- > 0;) substitute(panel, substitute_backward);

  Eigen::VectorXd solution(N * size);
  for (Eigen::Index i = 0; i < size; ++i) solution.segment<N>(N * i) = x.col(plan.column_of_unknown[i]);
  return solution;
}

template class BlockSystem<6>;
template class BlockSystem<7>;

}  // namespace anyrig
