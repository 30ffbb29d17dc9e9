#include "atlas/places.hpp"

#include <algorithm>

namespace anyrig {
namespace {

constexpr int kPerView = 5;

// 1 at the model's threshold, and 2 at half that distance.
float score_of(std::span<const float> a, std::span<const float> b, float threshold) {
  const auto vector = [](std::span<const float> x) { return Eigen::VectorXf::Map(x.data(), std::ssize(x)); };
  return (1 - threshold) / std::max(1e-6F, 1 - vector(a).dot(vector(b)));
}

void keep_best(std::vector<Places::Match>& matches, std::size_t count) {
  const auto is_better = [](const Places::Match& a, const Places::Match& b) {
    return std::pair(-a.score, a.node) < std::pair(-b.score, b.node);
  };
  count = std::min(count, matches.size());
  std::ranges::partial_sort(matches, matches.begin() + static_cast<std::ptrdiff_t>(count), is_better);
  matches.resize(count);
}

}  // namespace

void Places::add(int node) {
  for (const View& view : map_.nodes[node].keyframe.views) {
    if (!view.place) continue;
    index_.add(*view.place);
    entries_.push_back({node, &view});
  }
}

std::vector<Places::Match> Places::like(const Keyframe& keyframe, int run, int node_limit,
                                        const std::function<bool(int)>& is_wanted) const {
  const PlaceModelId& model = map_.runs[run].place_model;
  const auto limit =
      static_cast<int>(std::ranges::lower_bound(entries_, node_limit, {}, &Entry::node) - entries_.begin());
  const auto wants = [&](int entry) { return !is_wanted || is_wanted(entries_[entry].node); };
  std::vector<Match> matches;
  for (const View& view : keyframe.views) {
    if (!view.place) continue;
    const auto shares_model = [&](int entry) {
      const auto& [node, other] = entries_[entry];
      return !view.embedding.empty() && other->embedding.size() == view.embedding.size() &&
             map_.runs[map_.nodes[node].run].place_model.id == model.id;
    };
    const auto by_descriptor = [&](int entry) { return wants(entry) && !shares_model(entry); };
    for (const auto& [entry, score] : index_.query(*view.place, kPerView, limit, by_descriptor))
      matches.push_back({entries_[entry].node, score});

    std::vector<Match> by_model;
    for (int entry = 0; entry < limit && !view.embedding.empty(); ++entry) {
      const auto& [node, other] = entries_[entry];
      if (wants(entry) && shares_model(entry))
        by_model.push_back({node, score_of(view.embedding, other->embedding, model.threshold)});
    }
    keep_best(by_model, kPerView);
    std::ranges::copy(by_model, std::back_inserter(matches));
  }
  std::ranges::stable_sort(matches, std::greater{}, &Match::score);
  return matches;
}

}  // namespace anyrig
