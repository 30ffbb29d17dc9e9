// Recall at full precision of the built-in descriptor and of a run's place model, on the same keyframes:
// place_recall MAP.db TRUTH.tum

#include <algorithm>
#include <cstdio>
#include <exception>
#include <numeric>

#include "atlas/place_index.hpp"
#include "io/tum.hpp"
#include "map/store.hpp"

namespace anyrig {
namespace {

constexpr double kRevisitM = 6;  // a keyframe this near an old one should be recognised
constexpr double kWrongM = 20;   // a best match further off is an error
constexpr double kOldAfterS = 10;

struct Place {
  View view;
  Vec3 position;
};

struct Answer {
  float score = 0;
  bool is_revisit = false, is_right = false;
};

std::vector<Place> read_places(const char* map_path, const Trajectory& truth) {
  std::vector<Place> places;
  Store::open(map_path).read([&](const Record& record) {
    const auto* submap = std::get_if<Submap>(&record);
    if (submap == nullptr) return;
    for (const Keyframe& keyframe : submap->keyframes) {
      for (const View& view : keyframe.views) {
        const auto pose = std::ranges::lower_bound(truth, view.time_ns - 1'000'000, {}, &TimedPose::time_ns);
        if (view.camera == 0 && view.place && pose != truth.end())
          places.push_back({view, pose->world_from_rig.translation()});
      }
    }
  });
  return places;
}

void report(const char* name, const std::vector<Place>& places,
            const std::function<PlaceMatch(const View&, int old_count)>& best_match) {
  std::vector<Answer> answers;
  float worst_error = -1;
  int old_count = 0;
  for (const Place& place : places) {
    while (to_seconds(place.view.time_ns - places[old_count].view.time_ns) > kOldAfterS) ++old_count;
    if (old_count == 0) continue;
    const auto distance_m = [&](const Place& old) { return (old.position - place.position).norm(); };
    const PlaceMatch match = best_match(place.view, old_count);
    answers.push_back({match.score,
                       std::any_of(places.begin(), places.begin() + old_count,
                                   [&](const Place& old) { return distance_m(old) < kRevisitM; }),
                       distance_m(places[match.entry]) < kWrongM});
    if (!answers.back().is_right) worst_error = std::max(worst_error, match.score);
  }
  const auto count_above = [&](float score) {
    return std::ranges::count_if(
        answers, [&](const Answer& x) { return x.is_revisit && x.is_right && x.score > score; });
  };
  std::printf(
      "%-12s %td of %td revisits score above every error (%.3f); the best match is right for %td; %zu "
      "queries\n",
      name, count_above(worst_error), std::ranges::count(answers, true, &Answer::is_revisit), worst_error,
      count_above(-1), answers.size());
}

void compare(const std::vector<Place>& places) {
  PlaceIndex index;
  for (const Place& place : places) index.add(*place.view.place);
  report("built in", places, [&](const View& view, int old_count) {
    const std::vector<PlaceMatch> matches = index.query(*view.place, 1, old_count);
    return matches.empty() ? PlaceMatch{0, -1} : matches.front();
  });
  if (places.empty() || places.front().view.embedding.empty()) return;
  report("place model", places, [&](const View& view, int old_count) {
    PlaceMatch best{0, -1};
    for (int i = 0; i < old_count; ++i) {
      const float score = std::inner_product(view.embedding.begin(), view.embedding.end(),
                                             places[i].view.embedding.begin(), 0.F);
      if (score > best.score) best = {i, score};
    }
    return best;
  });
}

}  // namespace
}  // namespace anyrig

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: place_recall MAP.db TRUTH.tum");
  anyrig::compare(anyrig::read_places(argv[1], anyrig::read_trajectory(argv[2])));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
