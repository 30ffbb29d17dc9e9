#include "optimize/pose_graph.hpp"

#include <numeric>

#include <gtest/gtest.h>

#include "optimize/drive_graph.hpp"
#include "optimize/edge_error.hpp"

namespace anyrig {
namespace {

TEST(EdgeError, IsTheRigidLogarithmAtUnitScale) {
  Sampler sampler(1);
  for (const double size : {1e-9, 0.03, 1.0}) {
    const SE3 first = sampler.pose(1, 10);
    const SE3 measured = sampler.pose(1, 10);
    const Vec6 error = sampler.pose(size, size).log();
    const Vec7 residual = EdgeError({measured}, {first}, {first * measured * SE3::exp(error)}).residual();
    EXPECT_LT((residual.head<6>() - error).norm(), 1e-12);
    EXPECT_EQ(residual[6], 0);
  }
}

TEST(EdgeError, JacobiansMatchFiniteDifferences) {
  Sampler sampler(1);
  const auto random = [&](double size) {
    return Similarity{sampler.pose(size, 3), std::exp(sampler.normal(0.5))};
  };
  for (const double size : {0.0, 1e-5, 0.03, 0.1, 0.5, 1.0}) {
    const Similarity first = random(1);
    const Similarity measured = random(1);
    const Similarity second = first * measured * random(size);
    const EdgeError error(measured, first, second);
    const auto moved = [&](const Vec7& first_step, const Vec7& second_step) -> Vec7 {
      return EdgeError(measured, after_step(first, first_step), after_step(second, second_step)).residual();
    };
    for (int i = 0; i < 7; ++i) {
      const Vec7 step = 1e-4 * Vec7::Unit(i);
      const Vec7 still = Vec7::Zero();
      const Vec7 by_first = (moved(step, still) - moved(-step, still)) / 2e-4;
      const Vec7 by_second = (moved(still, step) - moved(still, -step)) / 2e-4;
      EXPECT_LT((by_first - error.second_jacobian() * error.second_step_from_first().col(i)).norm(), 1e-6)
          << size;
      EXPECT_LT((by_second - error.second_jacobian().col(i)).norm(), 1e-6) << size;
    }
  }
}

TEST(PoseGraph, RemovesDriftAndReachesTheExpectedCost) {
  for (const bool scale_drifts : {false, true}) {
    const Drive drive(1, {.noise = 3, .scale_drifts = scale_drifts});
    PoseGraph graph = drive.graph;
    const PoseGraphReport report = solve_pose_graph(graph);
    EXPECT_TRUE(report.converged);
    EXPECT_LE(report.iterations, 6);
    const double redundancy = (scale_drifts ? 7 : 6) * (graph.edges.size() - graph.nodes.size() + 1.0);
    EXPECT_NEAR(report.final_cost, redundancy, 4 * std::sqrt(2 * redundancy));
    EXPECT_NEAR(std::accumulate(report.chi_squares.begin(), report.chi_squares.end(), 0.0), report.final_cost,
                1e-6);
    EXPECT_LT(drive.ate_m(graph), drive.ate_m(drive.graph) / 4);
    EXPECT_EQ(graph.nodes.back().world_from_node.scale != 1, scale_drifts);
    EXPECT_EQ(solve_pose_graph(graph).iterations, 1);
  }
}

// Mixes every feature, and checks the result against the cost alone.
TEST(PoseGraph, EndsWhereNoFreeNumberCanLowerTheCost) {
  Drive drive(2, {.node_count = 12, .noise = 50, .scale_drifts = true});
  PoseGraph& graph = drive.graph;
  drive.add_loop(9, 8, drive.truth[9].inverse() * drive.truth[8]);
  drive.add_loop(11, 1, drive.truth[11].inverse() * drive.truth[1]);
  for (std::size_t i = 0; i < graph.edges.size(); ++i) {
    PoseGraph::Edge& edge = graph.edges[i];
    Vec7 coupling;
    for (double& value : coupling) value = drive.sampler.normal(3);
    edge.information += coupling * coupling.transpose();
    edge.kernel = static_cast<PoseGraph::Kernel>(i % 3);
  }
  graph.nodes[4].fixed = true;
  graph.nodes[6].scale_fixed = true;
  graph.nodes[7].log_scale_prior = {0.3, 0.02};
  const PoseGraph start = graph;
  const double cost = solve_pose_graph(graph, {.min_relative_gain = 1e-14}).final_cost;

  EXPECT_EQ(graph.nodes[4].world_from_node.rigid.params(), start.nodes[4].world_from_node.rigid.params());
  EXPECT_EQ(graph.nodes[6].world_from_node.scale, start.nodes[6].world_from_node.scale);
  for (int node = 0; node < 12; ++node) {
    for (int i = 0; node != 4 && i < (node == 6 ? 6 : 7); ++i) {
      for (const double size : {-1e-4, 1e-4}) {
        PoseGraph moved = graph;
        moved.nodes[node].world_from_node =
            after_step(graph.nodes[node].world_from_node, size * Vec7::Unit(i));
        EXPECT_GT(solve_pose_graph(moved, {.max_iterations = 0}).final_cost, cost) << node << ' ' << i;
      }
    }
  }
}

// Two edges say 0 m and one says 100 m.
double distance_with(PoseGraph::Kernel kernel) {
  PoseGraph graph{{{}, {}}, {{0, 1}, {1, 0}, {0, 1, {SE3::transX(100)}, Mat7::Identity(), kernel, 2}}};
  graph.nodes[1].scale_fixed = graph.nodes[0].fixed = true;
  solve_pose_graph(graph, {.min_relative_gain = 1e-12});
  return graph.nodes[1].world_from_node.rigid.translation().x();
}

TEST(PoseGraph, KernelsLimitAnOutliersPull) {
  EXPECT_NEAR(distance_with(PoseGraph::Kernel::kNone), 100.0 / 3, 1e-6);
  EXPECT_NEAR(distance_with(PoseGraph::Kernel::kHuber), 1, 1e-4);
  EXPECT_NEAR(distance_with(PoseGraph::Kernel::kCauchy), 0.02, 1e-4);
}

TEST(PoseGraph, SeparatePartsKeepTheirFirstNodeAndPriorsSetTheScale) {
  PoseGraph graph{std::vector<PoseGraph::Node>(5), {{0, 1, {SE3::transX(1)}}, {3, 2, {SE3::transX(1)}}}};
  graph.nodes[3].log_scale_prior = {std::log(2), 0.1};
  EXPECT_TRUE(solve_pose_graph(graph).converged);
  const std::array expected_x = {0, 1, 0, -2, 0};
  const std::array expected_scale = {1, 1, 2, 2, 1};
  for (int i = 0; i < 5; ++i) {
    EXPECT_NEAR(graph.nodes[i].world_from_node.rigid.translation().x(), expected_x[i], 1e-6) << i;
    EXPECT_NEAR(graph.nodes[i].world_from_node.scale, expected_scale[i], 1e-6) << i;
  }
}

TEST(PoseGraph, SurvivesBadGraphs) {
  PoseGraph graph;
  EXPECT_TRUE(solve_pose_graph(graph).converged);
  graph = {{{}, {}}, {{0, 2}}};
  EXPECT_THROW(solve_pose_graph(graph), std::invalid_argument);
  graph.edges = {{0, 1, {SE3::transX(NAN)}}};
  const PoseGraph start = graph;
  EXPECT_FALSE(solve_pose_graph(graph).converged);
  EXPECT_TRUE(have_same_nodes(graph, start));
}

}  // namespace
}  // namespace anyrig
