#pragma once

#include <optional>
#include <vector>

#include "geometry/similarity.hpp"

namespace anyrig {

// Translation, rotation, then the logarithm of scale.
using Vec7 = Eigen::Matrix<double, 7, 1>;
using Mat7 = Eigen::Matrix<double, 7, 7>;

struct PoseGraph {
  struct LogScalePrior {
    double mean = 0;
    double sigma = 1;
  };

  struct Node {
    Similarity world_from_node;
    bool fixed = false;  // holds the scale too
    bool scale_fixed = false;
    std::optional<LogScalePrior> log_scale_prior;
  };

  enum class Kernel : std::uint8_t { kNone, kHuber, kCauchy };

  struct Edge {
    int first = 0;
    int second = 0;
    Similarity first_from_second;
    // Of the error first_from_second⁻¹ * world_from_first⁻¹ * world_from_second, taken as the SE(3) logarithm
    // of its rigid part and the logarithm of its scale. That is in the second node's frame and unit.
    Mat7 information = Mat7::Identity();
    Kernel kernel = Kernel::kNone;
    double kernel_width = 3;  // in standard deviations
    bool is_loop = false;     // it may be false: see loop_withdrawal.hpp
    bool withdrawn = false;   // it has no effect on the solution
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

struct PoseGraphOptions {
  int max_iterations = 100;
  double min_relative_gain = 1e-6;
};

struct PoseGraphReport {
  // Sums of chi-squares, each through its kernel, over the priors and the edges that are not withdrawn.
  double initial_cost = 0;
  double final_cost = 0;
  int iterations = 0;
  bool converged = false;
  std::vector<double> chi_squares;  // of every edge, before its kernel
};

// Moves the nodes by Levenberg-Marquardt, in six dimensions each if no scale is free, else in seven.
// In a connected part with no fixed node the first node stays put, and keeps its scale if nothing else sets
// one.
PoseGraphReport solve_pose_graph(PoseGraph& graph, const PoseGraphOptions& options = {});

}  // namespace anyrig
