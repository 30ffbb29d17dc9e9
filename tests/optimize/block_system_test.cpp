#include "optimize/block_system.hpp"

#include <random>
#include <set>

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <tbb/task_arena.h>

namespace anyrig {
namespace {

struct Shape {
  int size;
  int band;
  int loops = 0;
  int dense_rows = 0;
};

// A diagonally dominant system with a known solution.
template <int N>
struct Problem {
  using Block = typename BlockSystem<N>::Block;

  explicit Problem(const Shape& shape) : size(shape.size), truth(N * size), right_side(N * size) {
    std::mt19937 random(1);
    std::set<std::pair<int, int>> unique;
    for (int row = 0; row < size; ++row) {
      const int first = row >= size - shape.dense_rows ? 0 : std::max(0, row - shape.band);
      for (int column = first; column < row; ++column) unique.emplace(row, column);
    }
    for (int i = 0; i < shape.loops; ++i) {
      const int row = 1 + static_cast<int>(random() % (size - 1));
      unique.emplace(row, random() % row);
    }
    links.assign(unique.begin(), unique.end());
    std::ranges::shuffle(links, random);

    const auto noise = [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); };
    blocks.resize(size + links.size());
    for (Block& block : blocks) std::generate_n(block.data(), N * N, noise);
    std::generate_n(truth.data(), truth.size(), noise);
    for (int i = 0; i < size; ++i) blocks[i] += Block(blocks[i].transpose()) + 2 * N * Block::Identity();
    for (const auto& [row, column] : links) {
      for (const int i : {row, column}) blocks[i].diagonal().array() += N;
    }

    right_side.setZero();
    const auto add = [&](int row, const Block& block, int column) {
      right_side.segment<N>(N * row) += block * truth.segment<N>(N * column);
    };
    for (int i = 0; i < size; ++i) add(i, blocks[i], i);
    for (std::size_t i = 0; i < links.size(); ++i) {
      add(links[i].first, blocks[size + i], links[i].second);
      add(links[i].second, blocks[size + i].transpose(), links[i].first);
    }
  }

  Eigen::VectorXd solve() const {
    BlockSystem<N> system(size, links);
    EXPECT_TRUE(system.factorize(blocks));
    return system.solve(right_side);
  }

  int size;
  std::vector<std::pair<int, int>> links;
  std::vector<Block> blocks;
  Eigen::VectorXd truth;
  Eigen::VectorXd right_side;
};

template <int N>
void expect_solved(const Shape& shape) {
  const Problem<N> problem(shape);
  EXPECT_LT((problem.solve() - problem.truth).norm(), 1e-11) << N << " x " << shape.size;
}

TEST(BlockSystem, SolvesEveryShapeWithEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const Shape& shape : {Shape{0, 0}, Shape{1, 0}, Shape{30, 0}, Shape{15, 15}, Shape{20, 1, 4},
                               Shape{40, 40}, Shape{300, 1, 60}, Shape{200, 10, 10, 3}}) {
      expect_solved<6>(shape);
      expect_solved<7>(shape);
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(BlockSystem, GivesTheSameBytesOnAnyThreadCount) {
  const Problem<6> problem({300, 30, 100});
  const auto solve_on = [&](int threads) {
    return tbb::task_arena(threads).execute([&] { return problem.solve(); });
  };
  const Eigen::VectorXd alone = solve_on(1);
  EXPECT_LT((alone - problem.truth).norm(), 1e-11);
  EXPECT_TRUE(alone == solve_on(2));
}

TEST(BlockSystem, RefusesWhatIsNotPositiveDefiniteAndRecovers) {
  const Problem<6> problem({50, 3, 5});
  BlockSystem<6> system(problem.size, problem.links);
  for (const std::size_t index : {17, 80}) {
    for (const double bad : {-1e3, double{NAN}, double{INFINITY}}) {
      auto blocks = problem.blocks;
      blocks[index](2, 2) = bad;
      EXPECT_FALSE(system.factorize(blocks));
    }
  }
  ASSERT_TRUE(system.factorize(problem.blocks));
  EXPECT_LT((system.solve(problem.right_side) - problem.truth).norm(), 1e-11);
}

}  // namespace
}  // namespace anyrig
