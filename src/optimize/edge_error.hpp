#pragma once

#include "optimize/pose_graph.hpp"

namespace anyrig {

// A node after a step in its own frame and unit: world_from_node * exp(step).
Similarity after_step(const Similarity& world_from_node, const Vec7& step);

// How far two nodes are from what an edge measured, and how that changes with their steps.
class EdgeError {
 public:
  EdgeError(const Similarity& measured_first_from_second, const Similarity& world_from_first,
            const Similarity& world_from_second);
  EdgeError(const PoseGraph::Edge& edge, const std::vector<PoseGraph::Node>& nodes)
      : EdgeError(edge.first_from_second, nodes.at(edge.first).world_from_node,
                  nodes.at(edge.second).world_from_node) {}

  const Vec7& residual() const { return residual_; }
  double chi_square(const Mat7& information) const {
    return residual_.dot(information.lazyProduct(residual_));
  }

  // The residual's derivative by the second node's step.
  Mat7 second_jacobian() const;

  // The step of the second node that has the same effect as a step of the first. So the residual's derivative
  // by the first node's step is second_jacobian() * second_step_from_first().
  Mat7 second_step_from_first() const;

 private:
  Similarity first_from_second_;
  double error_scale_;
  Vec7 residual_;
};

}  // namespace anyrig
