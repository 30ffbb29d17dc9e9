#include <deque>

#include <gmock/gmock.h>
#include <opencv2/core.hpp>

#include "io/files.hpp"
#include "learned/magma/registration.hpp"
#include "learned/magma/view.hpp"
#include "learned/window_check.hpp"
#include "pipeline/slam.hpp"
#include "sim/simulation.hpp"

namespace anyrig {
namespace {

// Knows where every view is, and spoils its answer as a test asks.
class Oracle : public MagmaNetwork {
 public:
  using Spoiler = std::function<SE3(int view, const SE3& truth)>;

  Oracle(const Submap& old, const Submap& current, const SE3& old_from_current, Spoiler spoil)
      : sides_{{&old, SE3()}, {&current, old_from_current}}, spoil_(std::move(spoil)) {}

  int image_side() const override { return 196; }
  int map_side() const override { return 28; }
  int max_views() const override { return 3; }

  std::vector<Sight> look(std::span<const cv::Mat> images) override {
    const auto [submap, old_from_submap] = sides_.front();
    sides_.pop_front();
    std::vector<Sight> sights;
    for (const auto& [keyframe, view] : side_of(*submap, 0, images.size()).views)
      sights.push_back({old_from_submap * keyframe->odom_from_rig});
    return sights;
  }

  std::vector<Placed> place(std::span<const Sight> references, std::span<const Sight> newcomers) override {
    const SE3 first_from_old = std::any_cast<SE3>(references.front().tokens).inverse();
    std::vector<Placed> placed;
    for (const Sight& sight : newcomers) {
      const SE3 claimed = spoil_(static_cast<int>(placed.size()), std::any_cast<SE3>(sight.tokens));
      cv::Mat1f confidence(sight.points.size());
      cv::RNG(placed.size() + 1).fill(confidence, cv::RNG::UNIFORM, 1, 5);
      placed.push_back({(first_from_old * claimed) * sight.points, confidence});
    }
    return placed;
  }

 private:
  std::deque<std::pair<const Submap*, SE3>> sides_;
  Spoiler spoil_;
};

class MagmaRegistrationTest : public InFolder {
 protected:
  // Keyframes 2 and 4 of one short walk, with their neighbours, in the room of a seed.
  struct Visit {
    Submap old, current;
    SE3 old_from_current;
  };

  Visit visit(std::uint64_t room) {
    sim::Simulation simulation({.world = sim::World::kRoom,
                                .rig = sim::named_rig("handheld", 0.5),
                                .path = sim::room_path(2),
                                .seed = room});
    const std::filesystem::path path = folder / (std::to_string(room) + ".db");
    Slam slam(simulation.rig(), path, {.annotators = {attach_picture}});
    while (std::optional<Image> image = simulation.next()) slam.add(std::move(*image));
    slam.finish();
    Atlas atlas;
    load_atlas(path, Store::open(path), atlas);
    const Map& map = atlas.map();
    Visit found{map.excerpt(2, 2), map.excerpt(4, 1),
                (map.world_from(2).inverse() * map.world_from(4)).rigid};
    std::ranges::reverse(found.current.keyframes);
    return found;
  }

  static std::optional<Loop> relate(const Submap& old, const Visit& visit, const Oracle::Spoiler& spoil) {
    const MagmaRegistration magma(
        std::make_shared<Oracle>(old, visit.current, visit.old_from_current, spoil));
    const auto answer = magma.relate(old, visit.current);
    return std::holds_alternative<Loop>(answer) ? std::optional(std::get<Loop>(answer)) : std::nullopt;
  }

  static SE3 unspoilt(int /*view*/, const SE3& truth) { return truth; }
};

TEST_F(MagmaRegistrationTest, LandmarksMakeARoughAnswerExact) {
  const Visit room = visit(1);
  const auto rough = [](int, const SE3& truth) { return SE3(SO3::rotY(0.05), Vec3(0.1, 0, 0.1)) * truth; };
  const Loop loop = relate(room.old, room, rough).value_or(Loop{});
  EXPECT_GT(loop.same_landmarks.size(), 50);
  EXPECT_LT((room.old_from_current.inverse() * loop.old_from_new.rigid).log().norm(), 0.01);
}

TEST_F(MagmaRegistrationTest, WithoutDescriptorsThePicturesAndTheMotionDecide) {
  Visit room = visit(1);
  for (View& view : room.current.keyframes.back().views) view.descriptors.clear();
  const Loop loop = relate(room.old, room, unspoilt).value_or(Loop{});
  EXPECT_EQ(loop.new_keyframe, room.current.keyframes.back().id);
  EXPECT_LT((room.old_from_current.inverse() * loop.old_from_new.rigid).log().norm(), 0.01);

  EXPECT_FALSE(relate(room.old, room, [](int, const SE3& truth) { return SE3::rotY(0.2) * truth; }));
  EXPECT_FALSE(relate(room.old, room,
                      [](int view, const SE3& truth) { return SE3::transY(view == 1 ? 0.4 : 0) * truth; }));
}

TEST_F(MagmaRegistrationTest, RefusesAnotherRoomAndNumbersThatAreNone) {
  const Visit room = visit(1);
  EXPECT_FALSE(relate(visit(2).old, room, unspoilt));
  EXPECT_FALSE(relate(room.old, room, [](int, const SE3& truth) { return SE3::transX(NAN) * truth; }));
}

}  // namespace
}  // namespace anyrig
