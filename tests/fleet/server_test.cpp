#include "fleet/server.hpp"

#include <gmock/gmock.h>

#include "fleet/synthetic_map.hpp"
#include "fleet/uplink.hpp"
#include "io/files.hpp"

namespace anyrig::fleet {
namespace {

using testing::HasSubstr;
using Verdict = Receipt::Verdict;

// Reaches a server without a network. Every `lose_every`th receipt is lost on the way back.
class LossyLink : public Link {
 public:
  LossyLink(Server& server, int& asked, int lose_every)
      : server_(server), asked_(asked), lose_every_(lose_every) {}

  std::optional<std::string> ask(const std::string& message, std::chrono::milliseconds /*timeout*/,
                                 const std::stop_token& /*stop*/) override {
    const std::string receipt = server_.respond(message);
    return ++asked_ % lose_every_ == 0 ? std::nullopt : std::optional(receipt);
  }
  void answer(std::function<std::string(std::string)> /*respond*/) override {}

 private:
  Server& server_;
  int& asked_;
  int lose_every_;
};

class FleetServer : public InFolder {
 protected:
  void SetUp() override { restart(); }

  void restart() {
    server.reset();
    server.emplace(folder / "robots", Layers());
  }

  // Records `first` to `last` of a map.
  Receipt deliver(const std::string& name, const std::vector<Record>& map, std::size_t first,
                  std::size_t last, std::uint64_t sender = 1) {
    Delivery delivery{
        .name = name, .sender = sender, .first = first, .total = map.size(), .is_complete = true};
    for (std::size_t i = 0; i < first; ++i) delivery.digest = extend(delivery.digest, map[i]);
    for (std::size_t i = first; i < last; ++i) delivery.records.push_back(pack(map[i], {}));
    return decode_receipt(server->respond(encode(delivery)));
  }

  void expect_stored(const std::string& name, const std::vector<Record>& map) const {
    std::vector<std::string> stored, expected;
    Store::open(folder / "robots" / name / "map.db").read([&](const Record& record) {
      stored.push_back(anyrig::encode(record));
    });
    expected.reserve(map.size());
    for (const Record& record : map) expected.push_back(anyrig::encode(unpack(pack(record, {}))));
    EXPECT_TRUE(stored == expected) << stored.size() << " records for " << expected.size();
  }

  std::optional<Server> server;
  const std::vector<Record> map = synthetic_map(1, 3);
};

TEST_F(FleetServer, NeitherDoublesNorSkipsRecords) {
  EXPECT_EQ(deliver("a", map, 0, 2).stored, 2U);
  EXPECT_EQ(server->robots().at(0).unsent, 3U);
  EXPECT_EQ(deliver("a", map, 1, 3).stored, 2U);
  EXPECT_EQ(deliver("a", map, 3, 5).stored, 2U);
  restart();
  EXPECT_FALSE(server->robots().at(0).is_connected());
  EXPECT_FALSE(server->robots().at(0).is_finished);
  EXPECT_EQ(deliver("a", map, 2, 5).agreed, 5U);
  restart();
  EXPECT_TRUE(server->robots().at(0).is_finished);
  expect_stored("a", map);
}

TEST_F(FleetServer, KeepsANameForItsMap) {
  const std::vector<Record> other = synthetic_map(2, 3);
  deliver("a", map, 0, 1);
  // So far the two maps are alike.
  const Receipt early = deliver("a", other, 1, 2, /*sender=*/2);
  EXPECT_EQ(early.verdict, Verdict::kTryLater);
  EXPECT_THAT(early.reason, HasSubstr("in use"));
  deliver("a", map, 1, 2);
  restart();
  const Receipt late = deliver("a", other, 2, 3, /*sender=*/2);
  EXPECT_EQ(late.verdict, Verdict::kRefused);
  EXPECT_THAT(late.reason, HasSubstr("belongs to another map"));
  deliver("a", map, 2, 5, /*sender=*/3);
  expect_stored("a", map);
}

TEST_F(FleetServer, RefusesRecordsThatMakeNoSense) {
  const auto changed = [&](const std::function<void(Submap&)>& change) {
    Submap submap = std::get<Submap>(map[2]);
    change(submap);
    return submap;
  };
  const std::vector<std::pair<Record, const char*>> cases{
      {map[1], "comes twice"},
      {changed([](Submap& s) { s.rig.push_back(s.rig[0]); }), "as many cameras"},
      {changed([](Submap& s) { s.keyframes[1].velocity[3] = 1e200; }), "velocity"},
      {changed([](Submap& s) { s.keyframes[1].views[0].observations[0].whitening[0] = 0; }), "observation"},
      {changed([](Submap& s) { s.keyframes[1].views[0].observations[0].pixel.x() = 1e6; }), "observation"},
      {changed([](Submap& s) { s.frames[0].reference = 99; }), "its submap lacks"},
      {changed([](Submap& s) { s.landmarks[0].point.direction.setZero(); }), "landmark"},
      {Loop{.old_keyframe = 99}, "has not been sent"},
      {Loop{.information = -Mat7::Identity()}, "information"},
      {map[4], "has not been sent"},
      {Rejection{.new_keyframe = 1U << 30}, "far beyond"},
      {RunStart{.rig = std::get<RunStart>(map[0]).rig, .name = "b"}, "another robot"},
      {Merge{2}, "more runs"}};
  deliver("a", map, 0, 2);
  for (const auto& [record, reason] : cases) {
    const Receipt receipt = deliver("a", {map[0], map[1], record}, 2, 3);
    EXPECT_EQ(receipt.verdict, Verdict::kRefused);
    EXPECT_THAT(receipt.reason, HasSubstr(reason));
  }
  EXPECT_THAT(deliver("b", {map[1]}, 0, 1).reason, HasSubstr("no run has started"));
  EXPECT_FALSE(std::filesystem::exists(folder / "robots/b"));
  EXPECT_THAT(server->take_complaints().back(), HasSubstr("b: record 1 is unusable"));
  deliver("a", map, 2, 5);
  expect_stored("a", map);
}

TEST_F(FleetServer, IsSentALandmarksLookOnlyOnce) {
  Submap again = std::get<Submap>(map[1]);
  again.landmarks.back().id += 1;
  for (Keyframe& keyframe : again.keyframes) keyframe.views[0].observations.back().landmark += 1;
  Store store = Store::create(folder / "map.db");
  for (const Record& record : {map[0], map[1], Record(again)}) store.append(record);
  Outbox outbox(folder / "map.db", "a");
  ASSERT_TRUE(outbox.catch_up());
  const Submap sent = std::get<Submap>(unpack(outbox.delivery_after(2, Layers()).records.at(0)));
  EXPECT_EQ(sent.landmarks.front().appearance.direction_from_patch.norm(), 0);
  EXPECT_GT(sent.landmarks.back().appearance.direction_from_patch.norm(), 0.003);
}

TEST_F(FleetServer, WantsItsFolderToItself) {
  EXPECT_TRUE(refuses([&] { Server(folder / "robots", {}); }, {"in use by another server"}));
}

TEST_F(FleetServer, GetsAGrowingMapOverALinkThatLosesReceipts) {
  std::vector<Record> longer = synthetic_map(1, 20);
  Store store = Store::create(folder / "map.db");
  store.append(longer[0]);
  int asked = 0;
  Uplink uplink(folder / "map.db", {"a", [&] { return std::make_unique<LossyLink>(*server, asked, 3); }});
  for (const Record& record : std::span(longer).subspan(1)) store.append(record);
  const UplinkStatus status = uplink.finish(60);
  EXPECT_TRUE(status.is_delivered);
  EXPECT_GE(asked, 4);
  std::get<RunStart>(longer[0]).name = "a";
  expect_stored("a", longer);
  ASSERT_TRUE(status.pose);
  EXPECT_NEAR(status.pose->world_from_rig.translation().z(), 0.5 * (20 * 3 - 1), 0.01);
}

}  // namespace
}  // namespace anyrig::fleet
