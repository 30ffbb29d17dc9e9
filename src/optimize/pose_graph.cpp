#include "optimize/pose_graph.hpp"

#include <algorithm>

#include "optimize/block_system.hpp"
#include "optimize/edge_error.hpp"
#include "optimize/graph_layout.hpp"

namespace anyrig {
namespace {

using Nodes = std::vector<PoseGraph::Node>;

// Damping is a share of the diagonal. A chain of thousands of nodes bends so easily that even a little
// slows it, so the solver starts as Gauss-Newton, and tries shorter steps before it damps.
constexpr double kMinDamping = 1e-15;
constexpr double kFirstDamping = 1e-9;
constexpr double kMaxDamping = 1e6;
constexpr int kMaxHalvings = 3;
constexpr double kNegligibleCost = 1e-12;

struct Loss {
  double cost;
  double weight;  // the cost's derivative by the chi-square
};

Loss loss_of(const PoseGraph::Edge& edge, double chi_square) {
  const double knee = edge.kernel_width * edge.kernel_width;
  if (edge.kernel == PoseGraph::Kernel::kCauchy)
    return {knee * std::log1p(chi_square / knee), knee / (knee + chi_square)};
  if (edge.kernel == PoseGraph::Kernel::kHuber && chi_square > knee) {
    const double weight = std::sqrt(knee / chi_square);
    return {2 * weight * chi_square - knee, weight};
  }
  return {chi_square, 1};
}

// In standard deviations.
double prior_error(const PoseGraph::Node& node) {
  if (!node.log_scale_prior) return 0;
  return (std::log(node.world_from_node.scale) - node.log_scale_prior->mean) / node.log_scale_prior->sigma;
}

// One placing of the nodes, and how well it fits.
struct Estimate {
  Estimate(Nodes placed, const std::vector<PoseGraph::Edge>& edges) : nodes(std::move(placed)) {
    errors.reserve(edges.size());
    chi_squares.reserve(edges.size());
    for (const PoseGraph::Edge& edge : edges) {
      chi_squares.push_back(errors.emplace_back(edge, nodes).chi_square(edge.information));
      if (!edge.withdrawn) cost += loss_of(edge, chi_squares.back()).cost;
    }
    for (const PoseGraph::Node& node : nodes) cost += std::pow(prior_error(node), 2);
  }

  Nodes nodes;
  std::vector<EdgeError> errors;
  std::vector<double> chi_squares;
  double cost = 0;
};

template <int N>
class Solver {
 public:
  Solver(const PoseGraph& graph, const GraphLayout& layout)
      : edges_(graph.edges),
        layout_(layout),
        system_(layout.node_count(), layout.links),
        blocks_(layout.block_count()),
        gradient_(N * layout.node_count()) {}

  // Each iteration is one factorisation.
  void minimize(Estimate& estimate, const PoseGraphOptions& options, PoseGraphReport& report) {
    double damping = kMinDamping;
    while (!report.converged && report.iterations < options.max_iterations && damping < kMaxDamping) {
      ++report.iterations;
      const double min_gain = options.min_relative_gain * estimate.cost + kNegligibleCost;
      linearize(estimate, damping);
      double share = 0;
      if (system_.factorize(blocks_)) {
        const Eigen::VectorXd step = -system_.solve(gradient_);
        report.converged = -step.dot(gradient_) < min_gain;
        share = descend(estimate, step, report.converged ? 0 : kMaxHalvings);
      }
      if (share == 0) damping = std::max(100 * damping, kFirstDamping);
      if (share == 1) damping = std::max(damping / 10, kMinDamping);
    }
  }

 private:
  using Block = typename BlockSystem<N>::Block;
  using Step = Eigen::Matrix<double, N, 1>;

  // Takes the longest of the step and its halvings that lowers the cost. Returns its share of the step, or 0.
  double descend(Estimate& estimate, const Eigen::VectorXd& step, int max_halvings) const {
    for (int halvings = 0; halvings <= max_halvings; ++halvings) {
      const double share = std::ldexp(1, -halvings);
      Nodes nodes = estimate.nodes;
      for (int i = 0; i < layout_.node_count(); ++i) {
        Vec7 node_step = Vec7::Zero();
        node_step.head<N>() = share * step.segment<N>(N * i);
        if (!node_step.isZero(0)) nodes[i].world_from_node = after_step(nodes[i].world_from_node, node_step);
      }
      Estimate trial(std::move(nodes), edges_);
      if (trial.cost < estimate.cost) {
        estimate = std::move(trial);
        return share;
      }
    }
    return 0;
  }

  void linearize(const Estimate& estimate, double damping) {
    std::ranges::fill(blocks_, Block::Zero());
    gradient_.setZero();
    for (std::size_t i = 0; i < edges_.size(); ++i) {
      if (!edges_[i].withdrawn)
        add_edge(edges_[i], estimate.errors[i], estimate.chi_squares[i], layout_.block_of_edge[i]);
    }
    for (int i = 0; i < layout_.node_count(); ++i) {
      if constexpr (N == 7) add_prior(estimate.nodes[i], i);
      blocks_[i].diagonal() *= 1 + damping;
      // What is held, or what nothing measures, gets the equation 1 * step = 0.
      for (double& entry : blocks_[i].diagonal()) entry = entry == 0 ? 1 : entry;
    }
  }

  void add_edge(const PoseGraph::Edge& edge, const EdgeError& error, double chi_square, int block) {
    const double weight = loss_of(edge, chi_square).weight;
    const Block jacobian_t = error.second_jacobian().topLeftCorner<N, N>().transpose();
    const Block carry = error.second_step_from_first().topLeftCorner<N, N>();
    const Vec7 pull = weight * edge.information.lazyProduct(error.residual());

    const Block second_second =
        product(product(jacobian_t, weight * edge.information.topLeftCorner<N, N>()), jacobian_t.transpose());
    const Block second_first = product(second_second, carry);
    const Block first_first = product(carry.transpose(), second_first);
    const Step second_gradient = jacobian_t.lazyProduct(pull.head<N>());
    const Step first_gradient = carry.transpose().lazyProduct(second_gradient);

    add_block(edge.first, first_first, edge.first, edge.first);
    add_block(edge.second, second_second, edge.second, edge.second);
    gradient_.segment<N>(N * edge.first) += first_gradient.cwiseProduct(free_mask(edge.first));
    gradient_.segment<N>(N * edge.second) += second_gradient.cwiseProduct(free_mask(edge.second));
    if (block == GraphLayout::kNoBlock) return;
    if (edge.second > edge.first) {
      add_block(block, second_first, edge.second, edge.first);
    } else {
      add_block(block, second_first.transpose(), edge.first, edge.second);
    }
  }

  void add_prior(const PoseGraph::Node& node, int index) {
    if (!node.log_scale_prior || !layout_.freedoms[index].scale) return;
    const double slope = 1 / node.log_scale_prior->sigma;
    blocks_[index](6, 6) += slope * slope;
    gradient_[N * index + 6] += slope * prior_error(node);
  }

  void add_block(int index, const Block& block, int row_node, int column_node) {
    blocks_[index] += free_mask(row_node).asDiagonal() * block * free_mask(column_node).asDiagonal();
  }

  Step free_mask(int node) const {
    Step mask = Step::Constant(layout_.freedoms[node].pose);
    if constexpr (N == 7) mask[6] = layout_.freedoms[node].scale;
    return mask;
  }

  static Block product(const Block& a, const Block& b) { return a.lazyProduct(b); }

  const std::vector<PoseGraph::Edge>& edges_;
  const GraphLayout& layout_;
  BlockSystem<N> system_;
  std::vector<Block> blocks_;
  Eigen::VectorXd gradient_;
};

}  // namespace

PoseGraphReport solve_pose_graph(PoseGraph& graph, const PoseGraphOptions& options) {
  const GraphLayout layout(graph);
  Estimate estimate(graph.nodes, graph.edges);
  PoseGraphReport report{.initial_cost = estimate.cost};
  if (std::ranges::any_of(layout.freedoms, &GraphLayout::Freedom::scale)) {
    Solver<7>(graph, layout).minimize(estimate, options, report);
  } else {
    Solver<6>(graph, layout).minimize(estimate, options, report);
  }
  graph.nodes = std::move(estimate.nodes);
  report.final_cost = estimate.cost;
  report.chi_squares = std::move(estimate.chi_squares);
  return report;
}

}  // namespace anyrig
