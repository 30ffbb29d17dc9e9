#pragma once

#include <memory>
#include <span>
#include <utility>

#include <Eigen/Core>

namespace anyrig {

// A sparse symmetric matrix of N x N blocks, solved by Cholesky factorisation. The ordering and the symbolic
// factorisation are done once, on construction. Instantiated for N = 6 and 7.
template <int N>
class BlockSystem {
 public:
  using Block = Eigen::Matrix<double, N, N>;

  // `links` are the off-diagonal blocks (row, column) that may be non-zero, with row > column, each once.
  BlockSystem(int size, std::span<const std::pair<int, int>> links);
  BlockSystem(BlockSystem&&) noexcept;
  BlockSystem& operator=(BlockSystem&&) noexcept;
  ~BlockSystem();

  // `blocks` holds the `size` diagonal blocks, then one block per link. False if not positive definite.
  // Only the lower triangle of a diagonal block is used.
  bool factorize(std::span<const Block> blocks);

  Eigen::VectorXd solve(const Eigen::VectorXd& right_side) const;

 private:
  struct Factor;
  std::unique_ptr<Factor> factor_;
};

}  // namespace anyrig
