#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <random>
#include <vector>

namespace anyrig {

struct RansacOptions {
  int sample_size;
  double max_squared_error;
  int min_trials;
  int max_trials;
  int keep = 1;  // how many of the best models to return
};

template <typename Model>
struct ScoredModel {
  Model model;
  double cost = 0;  // the sum of squared errors, each capped at an inlier's largest (MSAC)
  int inlier_count = 0;
};

// Seeded RANSAC. It stops once a sample of inliers has been drawn with 99.9 % confidence.
class Ransac {
 public:
  Ransac(int size, const RansacOptions& options) : options_(options), order_(size) {
    std::iota(order_.begin(), order_.end(), 0);
    for (int i = 1; i < size; ++i) std::swap(order_[i], order_[draw_one(i + 1)]);
  }

  int draw_one(std::size_t size) { return static_cast<int>(random_() % size); }

  // Different numbers below `size`, which must be at least kCount.
  template <int kCount>
  std::array<int, kCount> draw(std::size_t size) {
    std::array<int, kCount> sample{};
    for (auto next = sample.begin(); next != sample.end();) {
      *next = draw_one(size);
      if (std::find(sample.begin(), next, *next) == next) ++next;
    }
    return sample;
  }

  // `propose()` returns the models of one random sample, and `squared_error(model, i)` judges datum i.
  // The best models come first.
  template <typename Propose, typename SquaredError>
  auto run(const Propose& propose, const SquaredError& squared_error) const {
    using Scored = ScoredModel<typename decltype(propose())::value_type>;
    std::vector<Scored> best;
    for (int trial = 0; trial < trials_for(best.empty() ? 0 : best.front().inlier_count); ++trial) {
      for (const auto& model : propose()) {
        const Scored* rival = std::ssize(best) == options_.keep ? &best.back() : nullptr;
        const std::optional<Scored> scored = challenge(rival, model, squared_error);
        if (!scored) continue;
        if (rival != nullptr) best.pop_back();
        best.insert(std::ranges::upper_bound(best, scored->cost, {}, &Scored::cost), *scored);
      }
    }
    return best;
  }

 private:
  double share_of(int count) const { return count / static_cast<double>(order_.size()); }

  int trials_for(int inlier_count) const {
    if (inlier_count == 0) return options_.max_trials;
    const double all_inliers = std::pow(share_of(inlier_count), options_.sample_size);
    const double needed = std::max<double>(std::log(1e-3) / std::log1p(-all_inliers), options_.min_trials);
    return static_cast<int>(std::min<double>(std::ceil(needed), options_.max_trials));
  }

  // Scores a model, giving up as soon as it cannot beat its rival, or has three standard deviations fewer
  // inliers than the rival would have by then. Most models are dropped after a few dozen data.
  template <typename Model, typename SquaredError>
  std::optional<ScoredModel<Model>> challenge(const ScoredModel<Model>* rival, const Model& model,
                                              const SquaredError& squared_error) const {
    constexpr int kBatch = 16;
    const int size = static_cast<int>(order_.size());
    ScoredModel<Model> scored{model};
    for (int seen = 0; seen < size;) {
      for (const int end = std::min(seen + kBatch, size); seen < end; ++seen) {
        const double error = squared_error(model, order_[seen]);
        scored.inlier_count += error < options_.max_squared_error;
        scored.cost += std::min(options_.max_squared_error, error);
      }
      if (rival == nullptr) continue;
      const double expected = seen * share_of(rival->inlier_count);
      if (scored.cost >= rival->cost || scored.inlier_count < expected - 3 * std::sqrt(expected)) {
        return std::nullopt;
      }
    }
    return scored;
  }

  RansacOptions options_;
  std::mt19937 random_;
  std::vector<int> order_;  // shuffled, so that the first data are a fair sample
};

}  // namespace anyrig
