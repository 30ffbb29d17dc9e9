// MAGMA beside geometric registration, in simulated rooms that no training has seen:
//   magma_registration MODEL NEW_FOLDER

#include <cstdio>
#include <exception>
#include <numbers>

#include "calibration/scale_rectification.hpp"
#include "geometry/statistics.hpp"
#include "learned/magma/registration.hpp"
#include "learned/picture.hpp"
#include "pipeline/slam.hpp"
#include "sim/simulation.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

constexpr double kDegree = std::numbers::pi / 180;
constexpr std::array kTurnsDeg{10, 30, 50, 70};

// One lap of a room, and the map that it gave.
struct Lap {
  Trajectory truth;
  Atlas atlas;

  Lap(std::uint64_t room, std::uint64_t walk, const fs::path& folder) {
    sim::Simulation simulation({.world = sim::World::kRoom,
                                .rig = sim::named_rig("handheld", 0.5),
                                .path = sim::room_path(11, walk),
                                .layout = sim::room_path(25, room),
                                .seed = room,
                                .noise_grey = 2});
    const fs::path path = folder / (std::to_string(walk) + ".db");
    Slam slam(simulation.rig(), path, {.annotators = {attach_picture}});
    while (std::optional<Image> image = simulation.next()) slam.add(std::move(*image));
    slam.finish();
    truth = simulation.truth();
    load_atlas(path, Store::open(path), atlas);
  }

  int size() const { return static_cast<int>(atlas.map().nodes.size()); }
  SE3 pose(int node) const { return interpolate(truth, atlas.map().nodes[node].keyframe.time_ns).value(); }
  Submap old_side(int node) const { return atlas.map().excerpt(node, Registration::kOldRadius); }
  Submap new_side(int node) const {
    Submap side = atlas.map().excerpt(node, 1);
    std::ranges::reverse(side.keyframes);
    return side;
  }

  // The node that is most nearly so far turned from a pose.
  int turned_from(const SE3& other, double angle_rad) const {
    std::vector<double> misses(size());
    for (int node = 0; node < size(); ++node)
      misses[node] = std::abs((other.so3().inverse() * pose(node).so3()).log().norm() - angle_rad);
    return static_cast<int>(std::ranges::min_element(misses) - misses.begin());
  }
};

struct Tally {
  int tries = 0;
  std::vector<double> errors_deg, errors_cm;

  void add(const std::optional<Similarity>& found, const SE3& truth) {
    ++tries;
    if (!found) return;
    const SE3 error = truth.inverse() * found->rigid;
    errors_deg.push_back(error.so3().log().norm() / kDegree);
    errors_cm.push_back(100 * error.translation().norm());
  }

  void print(const char* method) const {
    std::printf("  %-16s %2zu of %d", method, errors_deg.size(), tries);
    if (!errors_deg.empty()) {
      std::printf(", median %.2f deg %.1f cm, worst %.2f deg %.1f cm", median(errors_deg), median(errors_cm),
                  quantile(errors_deg, 1), quantile(errors_cm, 1));
    }
    std::printf("\n");
  }
};

struct Contest {
  Tally geometric, alone, checked;

  void add(const MagmaRegistration& magma, const Submap& old, const Submap& current, const SE3& truth) {
    const auto answer_of = [&](const Registration& registration) {
      const auto answer = registration.relate(old, current);
      const Loop* const loop = std::get_if<Loop>(&answer);
      return loop != nullptr ? std::optional(loop->old_from_new) : std::nullopt;
    };
    geometric.add(answer_of(MatchingRegistration()), truth);
    alone.add(magma.guess(old, current), truth);
    checked.add(answer_of(magma), truth);
  }

  void print(const std::string& title) const {
    std::printf("%s\n", title.c_str());
    geometric.print("geometric");
    alone.print("MAGMA, unchecked");
    checked.print("MAGMA, checked");
  }
};

void report(const fs::path& model, const fs::path& folder) {
  std::shared_ptr<MagmaNetwork> network = load_magma({model});
  if (!network) throw std::runtime_error(model.string() + " is not a MAGMA");
  const MagmaRegistration magma(std::move(network));
  fs::create_directories(folder);
  std::array<Contest, kTurnsDeg.size()> by_turn;
  Contest strangers;
  std::unique_ptr<Lap> elsewhere;
  for (std::uint64_t room = 1001; room <= 1004; ++room) {
    auto first = std::make_unique<Lap>(room, room, folder);
    const Lap second(room, room + 100, folder);
    for (int eighth = 0; eighth < 8; ++eighth) {
      const int node = (2 * eighth + 1) * second.size() / 16;
      const auto hold = [&](Contest& contest, const Lap& lap, double turn_rad) {
        const int old = lap.turned_from(second.pose(node), turn_rad);
        contest.add(magma, lap.old_side(old), second.new_side(node),
                    lap.pose(old).inverse() * second.pose(node));
      };
      for (std::size_t i = 0; i < kTurnsDeg.size(); ++i) hold(by_turn[i], *first, kTurnsDeg[i] * kDegree);
      if (elsewhere) hold(strangers, *elsewhere, 0);
    }
    elsewhere = std::move(first);
  }
  for (std::size_t i = 0; i < kTurnsDeg.size(); ++i)
    by_turn[i].print("Turned by " + std::to_string(kTurnsDeg[i]) + " degrees");
  strangers.print("In different rooms, where every answer is false");
}

}  // namespace
}  // namespace anyrig

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: magma_registration MODEL NEW_FOLDER");
  anyrig::report(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
