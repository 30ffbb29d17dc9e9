#include "pipeline/merge.hpp"

#include <fstream>
#include <sstream>

#include <gmock/gmock.h>

#include "atlas/joint_atlas.hpp"
#include "geometry/trajectory_error.hpp"
#include "io/files.hpp"
#include "pipeline/merge_summary.hpp"
#include "pipeline/slam.hpp"
#include "sim/simulation.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;
using Groups = std::vector<std::vector<std::string>>;

// A stretch of one street.
struct Drive {
  const char* name;
  const char* rig;
  double from_s, until_s;
  std::uint64_t world = 5;
  double spacing_unit_m = 0;  // if the rig does not know its size
};

class MergeTest : public InFolder {
 protected:
  MergeInput run(const Drive& drive, SlamOptions options = {}) {
    const Trajectory street = sim::drive_path(200, 5);
    const auto pose_at = [&](double time_s) {
      return sim::pose_at(street, sim::to_nanoseconds(drive.from_s + time_s));
    };
    sim::Simulation simulation({.rig = sim::named_rig(drive.rig, 0.4),
                                .path = sim::make_path(drive.until_s - drive.from_s, pose_at),
                                .layout = street,
                                .seed = drive.world,
                                .noise_grey = 2});
    Rig rig = simulation.rig();
    if (drive.spacing_unit_m > 0) {
      rig[1].rig_from_cam.translation() /= drive.spacing_unit_m;
      options.trust = CalibrationTrust::kGuessed;
      options.unit_is_spacing = true;
    }
    const fs::path path = folder / (std::string(drive.name) + ".db");
    Slam slam(rig, path, options);
    while (auto image = simulation.next()) slam.add(std::move(*image));
    last_run = slam.finish();
    truths[drive.name] = simulation.truth();
    return merge_input_of(path);
  }

  static Groups groups_in(const MergeResults& results) {
    Groups groups;
    for (const MergeResults::Group& group : results.groups) {
      groups.emplace_back();
      for (const int robot : group.robots) groups.back().push_back(results.robots[robot].name);
    }
    return groups;
  }

  // Of the largest group, under one rigid alignment, so that metres count.
  double joint_ate_m(const MergeResults& results) {
    PosePairs pairs;
    for (const int index : results.groups.front().robots) {
      const Robot& robot = results.robots[index];
      const PosePairs own = associate(robot.pieces.front().poses, truths.at(robot.name), 1);
      EXPECT_EQ(own.truth.size(), truths.at(robot.name).size());
      std::ranges::copy(own.estimate, std::back_inserter(pairs.estimate));
      std::ranges::copy(own.truth, std::back_inserter(pairs.truth));
    }
    return evaluate(pairs).ate_m;
  }

  std::string text_of(const fs::path& path) const {
    return (std::ostringstream() << std::ifstream(folder / path).rdbuf()).str();
  }

  std::map<std::string, Trajectory> truths;
  Results last_run;
};

TEST_F(MergeTest, JoinsAChainOfRobotsInMetresAndLeavesAStrangerApart) {
  // The first and the second never meet, and only the last has metres.
  const std::vector inputs{run({"a", "mono", 2, 6.5}), run({"b", "mono", 9.5, 14}),
                           run({"c", "stereo", 4.5, 11.5}), run({"x", "mono", 3, 6, /*world=*/9})};
  const MergeResults results = merge_maps(inputs, folder / "merged");
  EXPECT_EQ(groups_in(results), Groups({{"a", "b", "c"}, {"x"}}));
  EXPECT_EQ(results.scale_source, ScaleSource::kStereo);
  EXPECT_LT(joint_ate_m(results), 0.25);
  EXPECT_THAT(warnings_of(results),
              testing::Contains(testing::ContainsRegex("^robot x shares no place.*Closest came")));

  merge_maps({inputs.rbegin(), inputs.rend()}, folder / "reversed");
  EXPECT_EQ(text_of("reversed/trajectories/b.tum"), text_of("merged/trajectories/b.tum"));
}

TEST_F(MergeTest, AMergedMapCanBeMergedAgainAndRelocalisedIn) {
  merge_maps({run({"a", "stereo", 2, 6.5}), run({"b", "mono", 9.5, 13})}, folder / "apart");
  const MergeResults results =
      merge_maps({merge_input_of(folder / "apart"), run({"c", "mono", 4.5, 11.5})}, folder / "all");
  EXPECT_EQ(groups_in(results), Groups({{"a", "b", "c"}}));
  EXPECT_LT(joint_ate_m(results), 0.4);

  run({"visitor", "mono", 10.5, 13}, {.earlier_map = folder / "all/map.db"});
  EXPECT_TRUE(last_run.in_earlier_map);
  EXPECT_LT((last_run.pieces.at(0).back().world_from_rig.translation() -
             results.robots[1].pieces.at(0).poses.back().world_from_rig.translation())
                .norm(),
            0.2);
}

TEST_F(MergeTest, ARigOfUnknownSizeTakesItsMetresFromAnother) {
  const double baseline_m = sim::named_rig("stereo")[1].rig_from_cam.translation().norm();
  const MergeResults results =
      merge_maps({run({"a", "stereo", 2, 7, 5, baseline_m}), run({"b", "stereo", 4, 9})}, folder / "merged");
  EXPECT_EQ(groups_in(results), Groups({{"a", "b"}}));
  EXPECT_LT(joint_ate_m(results), 0.15);
  EXPECT_NEAR(results.robots[0].cameras.rig[1].rig_from_cam.translation().norm(), baseline_m,
              0.02 * baseline_m);
}

// Its first few answers all put the new robot 40 m to the same side, as a look-alike place would.
class Misled : public Registration {
 public:
  Misled(int mistakes, bool recovers) : mistakes_(mistakes), recovers_(recovers) {}

  std::variant<Loop, RejectionReason> relate(const Submap& old, const Submap& current) const override {
    auto answer = MatchingRegistration().relate(old, current);
    Loop* const loop = std::get_if<Loop>(&answer);
    if (loop == nullptr) return answer;
    if (mistakes_-- <= 0) return recovers_ ? answer : RejectionReason::kFewMatches;
    loop->old_from_new.rigid.translation().y() += 40;
    loop->same_landmarks.clear();
    return answer;
  }

 private:
  mutable int mistakes_;
  bool recovers_;
};

TEST_F(MergeTest, AJoinNeedsAgreementAndIsUndoneByMoreEvidence) {
  const std::vector inputs{run({"a", "stereo", 7, 13}), run({"b", "stereo", 7.25, 13})};
  const auto merged = [&](int mistakes, bool recovers) {
    return merge_maps(inputs, folder / "merged",
                      {{std::make_shared<Misled>(mistakes, recovers)}, /*overwrite=*/true});
  };
  const MergeResults unconfirmed = merged(2, false);
  EXPECT_EQ(groups_in(unconfirmed), Groups({{"a"}, {"b"}}));
  EXPECT_EQ(unconfirmed.members[1].near_miss.value().reason, RejectionReason::kUnconfirmed);

  EXPECT_GT(joint_ate_m(merged(4, false)), 10);

  const MergeResults undone = merged(4, true);
  EXPECT_GE(undone.withdrawn_loops, 1);
  EXPECT_LT(joint_ate_m(undone), 0.1);
}

TEST_F(MergeTest, RobotsThatTakeTurnsMeetInAJointAtlas) {
  const std::vector inputs{run({"a", "mono", 2, 8}), run({"b", "stereo", 3, 9}),
                           run({"x", "mono", 3, 6, /*world=*/9})};
  JointAtlas atlas;
  std::map<std::string, Keyframe> newest;
  for (std::int64_t turn = 0; turn < 100; ++turn) {
    for (const MergeInput& input : inputs) {
      Store::open(input.map_path).read_from(turn, 1, [&](const Record& record) {
        atlas.add(input.name, record);
        if (const auto* const submap = std::get_if<Submap>(&record))
          newest[input.name] = submap->keyframes.back();
      });
    }
  }
  EXPECT_EQ(atlas.groups(), Groups({{"a", "b"}, {"x"}}));
  const auto found = [&](const char* name) {
    return atlas.correction(name).value().correction.world_from_odom * newest.at(name).odom_from_rig;
  };
  const auto truth = [&](const char* name) { return sim::pose_at(truths.at(name), newest.at(name).time_ns); };
  const SE3 error = (found("a").inverse() * found("b")).inverse() * truth("a").inverse() * truth("b");
  EXPECT_LT(error.translation().norm(), 0.3);
  EXPECT_LT(error.so3().log().norm(), 0.01);
}

}  // namespace
}  // namespace anyrig
