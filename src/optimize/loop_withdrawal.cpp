#include "optimize/loop_withdrawal.hpp"

#include <algorithm>

#include "optimize/edge_error.hpp"

namespace anyrig {
namespace {

// A graph near its solution takes a few iterations. One that takes more is being bent by a false loop.
constexpr PoseGraphOptions kQuickSolve = {.max_iterations = 10};
constexpr PoseGraphOptions kStageSolve = {.max_iterations = 3, .min_relative_gain = 1e-4};
constexpr PoseGraphOptions kHearingSolve = {.max_iterations = 10, .min_relative_gain = 1e-4};
constexpr double kStageRatio = 10;
constexpr int kMaxStages = 12;

double chi_square_of(const PoseGraph::Edge& edge, const PoseGraph& graph) {
  return EdgeError(edge, graph.nodes).chi_square(edge.information);
}

bool is_violated_loop(const PoseGraph::Edge& edge, const PoseGraph& graph, double max_chi_square) {
  return edge.is_loop && !edge.withdrawn && !(chi_square_of(edge, graph) <= max_chi_square);
}

// The usual case: the graph was settled, and closing its new loops costs little. A false loop can be closed
// by bending a long chain, so what counts is the rise in the whole cost, not the loop's own error.
std::optional<PoseGraphReport> solve_if_undisputed(PoseGraph& graph, double max_chi_square) {
  std::vector<PoseGraph::Edge*> open_loops;
  for (PoseGraph::Edge& edge : graph.edges) {
    if (is_violated_loop(edge, graph, max_chi_square)) open_loops.push_back(&edge);
  }
  const std::vector<PoseGraph::Node> start = graph.nodes;

  for (PoseGraph::Edge* edge : open_loops) edge->withdrawn = true;
  PoseGraphReport report = solve_pose_graph(graph, kQuickSolve);
  for (PoseGraph::Edge* edge : open_loops) edge->withdrawn = false;
  const bool was_settled = report.initial_cost <= 2 * report.final_cost + max_chi_square;
  const double max_cost = report.final_cost + max_chi_square * std::sqrt(open_loops.size());

  if (was_settled && !open_loops.empty()) {
    graph.nodes = start;
    report = solve_pose_graph(graph, kQuickSolve);
  }
  const auto is_violated = [&](const PoseGraph::Edge& edge) {
    return is_violated_loop(edge, graph, max_chi_square);
  };
  if (was_settled && report.converged && report.final_cost <= max_cost &&
      std::ranges::none_of(graph.edges, is_violated)) {
    return report;
  }
  graph.nodes = start;
  return std::nullopt;
}

// Loops compete under a Cauchy kernel of width c. Its pull falls as 1 / error, so k loops that agree close
// any gap, however wide, that costs the other edges less than 4 k c².
class Contest {
 public:
  Contest(const PoseGraph& graph, double max_chi_square)
      : given_(graph), graph_(graph), max_chi_square_(max_chi_square) {
    for (PoseGraph::Edge& edge : graph_.edges) {
      chi_squares_.push_back(chi_square_of(edge, graph_));
      if (!edge.is_loop) continue;
      loops_.push_back(chi_squares_.size() - 1);
      edge.kernel = PoseGraph::Kernel::kCauchy;
      edge.kernel_width = std::sqrt(max_chi_square / 4);
    }
  }

  // The loops start so soft that all are within their kernel, and stiffen by stages. So one that is closed
  // already has no advantage. Those left far behind drop out.
  void anneal() {
    int stage = 0;
    while (stage < kMaxStages &&
           std::ranges::any_of(chi_squares_, [&](double c) { return c > limit_at(stage - 1); }))
      ++stage;
    for (; stage >= 0; --stage) {
      for (const std::size_t i : loops_)
        graph_.edges[i].withdrawn = !(chi_squares_[i] <= limit_at(stage + 1));
      solve(std::pow(kStageRatio, stage), kStageSolve);
    }
  }

  // Many false loops can hold a true one open, so the losers get another hearing, the narrowest gaps first.
  void hear_losers() {
    std::vector<bool> heard(graph_.edges.size());
    for (int stage = 1; stage <= kMaxStages; ++stage) {
      bool has_news = false;
      for (const std::size_t i : loops_) {
        const bool appeals = !holds(i) && !heard[i] && chi_squares_[i] <= limit_at(stage);
        graph_.edges[i].withdrawn = !holds(i) && !appeals;
        if (appeals) heard[i] = has_news = true;
      }
      if (has_news) solve(1, kHearingSolve);
    }
  }

  bool holds(std::size_t edge) const { return chi_squares_[edge] <= max_chi_square_; }

 private:
  double limit_at(int stage) const { return max_chi_square_ * std::pow(kStageRatio, stage); }

  void solve(double softness, const PoseGraphOptions& options) {
    for (const std::size_t i : loops_) graph_.edges[i].information = given_.edges[i].information / softness;
    chi_squares_ = solve_pose_graph(graph_, options).chi_squares;
    for (const std::size_t i : loops_) chi_squares_[i] *= softness;
  }

  const PoseGraph& given_;
  PoseGraph graph_;
  double max_chi_square_;
  std::vector<std::size_t> loops_;
  std::vector<double> chi_squares_;  // per edge, under the given information
};

}  // namespace

WithdrawalReport solve_withdrawing_false_loops(PoseGraph& graph, double max_chi_square) {
  WithdrawalReport report;
  if (auto solved = solve_if_undisputed(graph, max_chi_square)) {
    report.solve = std::move(*solved);
  } else {
    Contest contest(graph, max_chi_square);
    contest.anneal();
    contest.hear_losers();
    for (std::size_t i = 0; i < graph.edges.size(); ++i) {
      if (graph.edges[i].is_loop) graph.edges[i].withdrawn = !contest.holds(i);
    }
    report.solve = solve_pose_graph(graph);
  }
  for (int i = 0; i < std::ssize(graph.edges); ++i) {
    if (graph.edges[i].withdrawn) report.withdrawn.push_back(i);
  }
  return report;
}

}  // namespace anyrig
