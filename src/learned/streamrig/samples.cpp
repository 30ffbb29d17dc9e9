#include "learned/streamrig/samples.hpp"

#include <algorithm>
#include <numeric>

namespace anyrig {
namespace {

constexpr int kTries = 20;

// From 0 to count − 1.
int draw_below(std::ptrdiff_t count, sim::Random& random) {
  return static_cast<int>(random.bits() % static_cast<std::uint64_t>(count));
}

// An item, with a chance in proportion to its weight.
template <typename Item, typename Weight>
const Item& draw_weighted(std::span<const Item> items, Weight weight_of, sim::Random& random) {
  std::ptrdiff_t total = 0;
  for (const Item& item : items) total += weight_of(item);
  std::ptrdiff_t left = draw_below(total, random);
  return *std::ranges::find_if(items, [&](const Item& item) { return (left -= weight_of(item)) < 0; });
}

// The share of one view that another sees.
double share_seen(const Intrinsics& seen, const Intrinsics& seer, const SE3& seer_from_seen, double range_m) {
  constexpr int kSide = 8;
  int count = 0;
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column) {
      const Vec3 ray(((column + 0.5) * seen.width / kSide - seen.cx) / seen.fx,
                     ((row + 0.5) * seen.height / kSide - seen.cy) / seen.fy, 1);
      const Vec3 point = seer_from_seen * (range_m * ray);
      const double x = seer.fx * point.x() / point.z() + seer.cx,
                   y = seer.fy * point.y() / point.z() + seer.cy;
      count += point.z() > 0 && x >= 0 && y >= 0 && x < seer.width && y < seer.height ? 1 : 0;
    }
  }
  return static_cast<double>(count) / (kSide * kSide);
}

double mean_best_share(const Tracks& tracks, const Group& seen, const Group& seer) {
  double sum = 0;
  for (const SE3& world_from_seen : seen.world_from_views) {
    double best = 0;
    for (const SE3& world_from_seer : seer.world_from_views) {
      best = std::max(best, share_seen(tracks.pinholes[seen.camera].lens.intrinsics(),
                                       tracks.pinholes[seer.camera].lens.intrinsics(),
                                       world_from_seer.inverse() * world_from_seen, tracks.range_m));
    }
    sum += best;
  }
  return sum / static_cast<double>(seen.world_from_views.size());
}

}  // namespace

std::vector<Stretch> stretches_of(std::span<const Group> groups, TimeNs max_gap_ns, int min_size) {
  std::vector<Stretch> stretches;
  std::size_t first = 0;
  for (std::size_t end = 1; end <= groups.size(); ++end) {
    if (end < groups.size() && groups[end].time_ns - groups[end - 1].time_ns <= max_gap_ns) continue;
    if (end - first >= static_cast<std::size_t>(min_size))
      stretches.push_back(groups.subspan(first, end - first));
    first = end;
  }
  return stretches;
}

int draw_length(int shortest, int longest, sim::Random& random) {
  std::vector<int> lengths(longest - shortest + 1);
  std::iota(lengths.begin(), lengths.end(), shortest);
  return draw_weighted<int>(lengths, std::identity(), random);
}

Sample draw_window(std::span<const Stretch> stretches, int length, int max_gap, sim::Random& random) {
  const Stretch stretch = draw_weighted(stretches, std::ranges::ssize, random);
  std::vector<int> offsets(length);
  for (int tries = 0; tries == 0 || offsets.back() >= std::ssize(stretch); ++tries) {
    for (int i = 1; i < length; ++i)
      offsets[i] = offsets[i - 1] + 1 + draw_below(tries < kTries ? max_gap : 1, random);
  }
  const int start = draw_below(std::ssize(stretch) - offsets.back(), random);
  Sample window;
  for (const int offset : offsets) window.push_back(&stretch[start + offset]);
  return window;
}

double overlap(const Tracks& tracks, const Group& a, const Group& b) {
  return (mean_best_share(tracks, a, b) + mean_best_share(tracks, b, a)) / 2;
}

Sample draw_pair(std::span<const Tracks> recordings, int reach, double least, sim::Random& random) {
  const Tracks& tracks =
      draw_weighted(recordings, [](const Tracks& own) { return std::ssize(own.groups); }, random);
  const int count = static_cast<int>(tracks.groups.size()), anchor = draw_below(count, random);
  const int first = std::max(0, anchor - reach), last = std::min(count - 1, anchor + reach);
  Sample pair{&tracks.groups[anchor], nullptr};
  double best = -1;
  for (int tries = 0; tries < kTries && best < least; ++tries) {
    const int other = first + draw_below(last - first, random);
    const Group& query = tracks.groups[other < anchor ? other : other + 1];
    if (const double score = overlap(tracks, *pair[0], query); score > best) {
      best = score;
      pair[1] = &query;
    }
  }
  return pair;
}

std::vector<SE3> labels_of(const Sample& sample) {
  const SE3 first_from_world = sample.front()->world_from_views.front().inverse();
  std::vector<SE3> labels;
  for (const Group* group : sample) {
    for (const SE3& world_from_view : group->world_from_views)
      labels.push_back(first_from_world * world_from_view);
  }
  labels.erase(labels.begin());
  return labels;
}

}  // namespace anyrig
