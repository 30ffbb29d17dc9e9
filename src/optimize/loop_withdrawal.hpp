#pragma once

#include <vector>

#include "optimize/pose_graph.hpp"

namespace anyrig {

struct WithdrawalReport {
  PoseGraphReport solve;
  std::vector<int> withdrawn;  // indices of edges, ascending
};

// Sets `withdrawn` on the loop edges that the other edges contradict, clears it on those that they now
// support, and solves the graph. The nodes get exactly what solve_pose_graph() gives without the withdrawn
// edges.
//
// A lone loop stays if closing it adds less than about `max_chi_square` to the cost of the whole graph,
// however wide its gap is. Loops that agree with each other pool that allowance, and so outvote fewer. Give
// loops no kernel, or Huber's: a Cauchy kernel of their own could keep a true one open.
//
// It is quickest when the nodes and flags are what the last call left, with new nodes placed by their edges.
WithdrawalReport solve_withdrawing_false_loops(PoseGraph& graph, double max_chi_square = 40);

}  // namespace anyrig
