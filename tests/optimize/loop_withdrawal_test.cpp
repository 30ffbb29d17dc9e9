#include "optimize/loop_withdrawal.hpp"

#include <numeric>

#include <gtest/gtest.h>

#include "optimize/drive_graph.hpp"

namespace anyrig {
namespace {

void expect_false_loops_leave_no_trace(int seed, const DriveOptions& options, bool start_solved) {
  SCOPED_TRACE(seed);
  Drive drive(seed, options);
  if (start_solved) solve_pose_graph(drive.graph);
  PoseGraph clean = drive.graph;
  drive.add_false_loops();
  std::vector<int> false_loops(drive.graph.edges.size() - clean.edges.size());
  std::iota(false_loops.begin(), false_loops.end(), clean.edges.size());
  ASSERT_GT(false_loops.size(), 10);

  solve_pose_graph(clean);
  EXPECT_EQ(solve_withdrawing_false_loops(drive.graph).withdrawn, false_loops);
  EXPECT_LT(drive.ate_m(drive.graph), 1.1 * drive.ate_m(clean));
  EXPECT_TRUE(have_same_nodes(drive.graph, clean));
}

TEST(LoopWithdrawal, NearTheSolution) {
  for (int seed = 0; seed < 3; ++seed) expect_false_loops_leave_no_trace(seed, {}, true);
}

TEST(LoopWithdrawal, FromDeadReckoningWithLargeDrift) {
  const DriveOptions options{.noise = 10};
  const Drive drive(0, options);
  ASSERT_GT(drive.ate_m(drive.graph), 10);
  for (int seed = 0; seed < 3; ++seed) expect_false_loops_leave_no_trace(seed, options, false);
}

TEST(LoopWithdrawal, WithDriftingScale) {
  for (int seed = 0; seed < 3; ++seed)
    expect_false_loops_leave_no_trace(seed, {.noise = 10, .scale_drifts = true}, false);
}

// In this drive, two true loops alone hold a long excursion, and the false ones pull them apart.
TEST(LoopWithdrawal, TrueLoopsGetASecondHearing) {
  expect_false_loops_leave_no_trace(105, {.node_count = 3000, .streets = 10, .noise = 10}, false);
}

// A drive with no loops yet, and ways to give it true and false ones.
class OpenDrive : public testing::Test {
 protected:
  OpenDrive() {
    std::erase_if(drive.graph.edges, [](const PoseGraph::Edge& edge) { return edge.is_loop; });
    solve_pose_graph(drive.graph);
  }

  int add_loop(int first, int second, double error_m) {
    drive.add_loop(first, second,
                   drive.truth[first].inverse() * Similarity{SE3::transX(error_m)} * drive.truth[second]);
    return static_cast<int>(drive.graph.edges.size()) - 1;
  }

  std::vector<int> solve() { return solve_withdrawing_false_loops(drive.graph).withdrawn; }

  // Round one block, so that every 80th node is the same place.
  Drive drive{1, {.node_count = 200, .streets = 1, .noise = 10}};
};

TEST_F(OpenDrive, KeepsALoneLoopThatDriftExplains) {
  add_loop(5, 165, 0);
  EXPECT_GT(solve_pose_graph(drive.graph, {.max_iterations = 0}).chi_squares.back(), 1000);
  EXPECT_TRUE(solve().empty());
}

TEST_F(OpenDrive, WithdrawsALoneLoopThatOnlyOdometryContradicts) {
  const int loop = add_loop(5, 165, 20);
  PoseGraph bent = drive.graph;
  ASSERT_LT(solve_pose_graph(bent).chi_squares.back(), 40) << "its own error does not give it away";
  EXPECT_EQ(solve(), std::vector{loop});
}

TEST_F(OpenDrive, LaterEvidenceOutvotesALoopThatWasBelieved) {
  const int believed = add_loop(10, 170, 5);
  ASSERT_TRUE(solve().empty());
  for (const int first : {8, 12, 14}) {
    add_loop(first, first + 160, 0);
    solve();
  }
  EXPECT_EQ(solve(), std::vector{believed});
}

TEST_F(OpenDrive, RestoresALoopThatGainsSupport) {
  add_loop(10, 170, 0);
  drive.graph.edges.back().withdrawn = true;
  const int believed = add_loop(11, 171, 5);
  solve_pose_graph(drive.graph);
  add_loop(12, 172, 0);
  EXPECT_EQ(solve(), std::vector{believed});
}

TEST_F(OpenDrive, JoinsAPieceThatStartsInAnotherFrameAndUnit) {
  std::erase_if(drive.graph.edges,
                [](const PoseGraph::Edge& edge) { return edge.first < 100 && edge.second >= 100; });
  const Similarity elsewhere{SE3(SO3::rotZ(3), Vec3(500, 0, 70)), 20};
  for (int i = 100; i < 200; ++i) drive.graph.nodes[i] = {elsewhere * drive.graph.nodes[i].world_from_node};
  add_loop(30, 110, 0);
  add_loop(70, 150, 0);
  EXPECT_TRUE(solve().empty());
  EXPECT_LT(drive.ate_m(drive.graph), 5);
}

TEST_F(OpenDrive, WithdrawsALoopThatIsNotANumber) {
  add_loop(5, 165, 0);
  const int broken = add_loop(20, 180, NAN);
  EXPECT_EQ(solve(), std::vector{broken});
}

}  // namespace
}  // namespace anyrig
