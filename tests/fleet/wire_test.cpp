#include <gmock/gmock.h>

#include "fleet/endpoint.hpp"
#include "fleet/messages.hpp"
#include "fleet/synthetic_map.hpp"
#include "fleet/tape.hpp"
#include "io/files.hpp"
#include "map/encoding.hpp"

namespace anyrig::fleet {
namespace {

Submap some_submap() { return std::get<Submap>(synthetic_map(1, 2)[2]); }
Submap sent(const Submap& submap, const Layers& layers = {}) {
  return std::get<Submap>(unpack(pack(submap, layers)));
}

TEST(Packing, KeepsMeasurementsWellWithinTheirNoise) {
  const Submap before = some_submap();
  const Submap after = sent(before);
  ASSERT_EQ(after.keyframes.size(), before.keyframes.size());
  for (std::size_t k = 0; k < before.keyframes.size(); ++k) {
    EXPECT_EQ(after.keyframes[k].odom_from_rig.params(), before.keyframes[k].odom_from_rig.params());
    const View& a = after.keyframes[k].views.at(0);
    const View& b = before.keyframes[k].views.at(0);
    EXPECT_EQ(a.descriptors, b.descriptors);
    EXPECT_EQ(a.place, b.place);
    for (std::size_t i = 0; i < b.observations.size(); ++i) {
      const Observation& observation = a.observations.at(i);
      EXPECT_EQ(observation.landmark, b.observations[i].landmark);
      EXPECT_LE((observation.pixel - b.observations[i].pixel).cwiseAbs().maxCoeff(), 1.0F / 64);
      EXPECT_TRUE(observation.whitening.isApprox(b.observations[i].whitening, 0.09F));
      EXPECT_NEAR(observation.inverse_range_per_m / b.observations[i].inverse_range_per_m, 1, 5e-4);
    }
  }
}

TEST(Packing, KeepsLandmarksAndTheirLook) {
  const Submap before = some_submap();
  const Submap after = sent(before);
  const auto greys = [](const Patch& patch) {
    return Eigen::Array<std::uint8_t, 256, 1>::Map(patch.pixels.data()).cast<float>().eval();
  };
  for (const Landmark& b : before.landmarks) {
    const Landmark& a = *after.find(b.id);
    EXPECT_LT((a.point.position() - b.point.position()).norm() * b.point.inverse_distance, 1e-4);
    EXPECT_NEAR(a.inverse_distance_sigma / b.inverse_distance_sigma, 1, 0.07);
    EXPECT_EQ(a.rgb, b.rgb);
    EXPECT_TRUE(a.appearance.direction_from_patch.isApprox(b.appearance.direction_from_patch, 0.02F));
    EXPECT_LT((a.appearance.patch.offset - b.appearance.patch.offset).norm(), 0.025);
    const auto truth = greys(b.appearance.patch);
    EXPECT_LT((greys(a.appearance.patch) - truth).square().sum(),
              0.025 * (truth - truth.mean()).square().sum());
  }
}

TEST(Packing, KeepsAnEmbeddingsDirection) {
  Submap submap = some_submap();
  std::vector<float>& before = submap.keyframes[1].views[0].embedding;
  for (int i = 0; i < 512; ++i) before.push_back(std::sin(static_cast<float>(i * i)) / 16);
  const std::vector<float> after = sent(submap).keyframes[1].views[0].embedding;
  ASSERT_EQ(after.size(), 512U);
  EXPECT_NEAR(
      Eigen::VectorXf::Map(after.data(), 512).dot(Eigen::VectorXf::Map(before.data(), 512).normalized()), 1,
      0.002);
}

TEST(Packing, LeavesAtHomeWhatIsNotAskedFor) {
  const Submap after = sent(some_submap());
  EXPECT_EQ(after.keyframes[0].views[0].picture, "");
  EXPECT_EQ(sent(some_submap(), {.pictures = true}).keyframes[0].views[0].picture, "a picture");
  ASSERT_EQ(after.frames.size(), 3U);
  EXPECT_EQ(after.frames[0].reference_from_rig.translation().z(), 0.25);
  EXPECT_TRUE(after.frames[0].frame.views.at(0).observations.empty());
  EXPECT_TRUE(std::get<RunStart>(unpack(pack(synthetic_map(1, 0)[0], {}))).source.inputs.empty());

  const SubmapDepth depth{{{0, SE3(), {4, 4, 2}, "cells"}}};
  EXPECT_EQ(std::get<SubmapDepth>(unpack(pack(depth, {}))).images.size(), 0U);
  EXPECT_EQ(std::get<SubmapDepth>(unpack(pack(depth, {.depth = true}))).images.at(0).cells, "cells");
}

TEST(Packing, GivesBothSidesOneDigestThatTellsMapsApart) {
  for (const Record& record : synthetic_map(1, 2))
    EXPECT_EQ(extend(7, unpack(pack(record, {.pictures = true}))), extend(7, record));
  EXPECT_NE(extend(7, synthetic_map(1, 1)[1]), extend(7, synthetic_map(2, 1)[1]));
}

TEST(Packing, RefusesWhatIsCutShortOrUnpacksToTooMuch) {
  const std::string packed = pack(some_submap(), {});
  for (std::size_t size = 0; size < packed.size(); size += 97)
    EXPECT_THROW(unpack(packed.substr(0, size)), Error);
  Tape claim;
  std::size_t size = kMaxMessageBytes + 1;
  claim.pass(size);
  EXPECT_TRUE(refuses([&] { unpack(claim.bytes()); }, {"limit of 16 MiB"}));
}

TEST(Messages, SayWhatIsWrongWithThem) {
  const std::string good = encode(Delivery{.name = "rover", .first = 3, .records = {"a", "b"}});
  EXPECT_THAT(decode_delivery(good).records, testing::ElementsAre("a", "b"));
  std::string newer = good;
  newer[6] = 2 * (kProtocolVersion + 1);
  EXPECT_TRUE(refuses([&] { decode_delivery(newer); }, {"protocol version 2, not 1"}));
  EXPECT_TRUE(refuses([&] { decode_delivery("hello, world"); }, {"not an anyrig message"}));
  EXPECT_TRUE(refuses([&] { decode_delivery(good + "x"); }, {"bytes to spare"}));
  EXPECT_TRUE(refuses([&] { decode_delivery(good + std::string(kMaxMessageBytes, 'x')); }, {"16 MiB"}));
  EXPECT_TRUE(refuses([&] { decode_delivery(encode(Delivery{"../up"})); }, {"a robot's name"}));
  EXPECT_EQ(decode_receipt(encode(Receipt{.reason = "a\033b"})).reason, "a?b");
}

TEST(Messages, TakeOnlyPlainNames) {
  EXPECT_NO_THROW(check_name("Rover_2.b-c"));
  for (const char* name : {"", ".", "..", "a/b", "*", "a b", "-x", "a\n"})
    EXPECT_THROW(check_name(name), Error) << name;
  EXPECT_THROW(check_name(std::string(65, 'a')), Error);
}

// An Endpoint only reads its text, so none of these addresses is looked up, reached or bound.
TEST(Endpoint, NeedsTlsAnywhereButOnLoopback) {
  EXPECT_EQ(Endpoint(Endpoint::kDefault).locator(), "tcp/127.0.0.1:7447");
  EXPECT_EQ(Endpoint("localhost:80").locator(), "tcp/127.0.0.1:80");
  EXPECT_EQ(Endpoint("tcp/[::1]:80").locator(), "tcp/[::1]:80");
  for (const char* text :
       {"0.0.0.0:7447", "[::]:7447", "192.0.2.1:7447", "127.0.0.1.example:7447", "tcp/base:1"})
    EXPECT_TRUE(refuses([&] { return Endpoint(text); }, {"needs TLS with client certificates"})) << text;
  for (const char* text :
       {"", "7447", "localhost", "localhost:0", "udp/127.0.0.1:1", "127.0.0.1:1#iface=eth0:1"})
    EXPECT_TRUE(refuses([&] { return Endpoint(text); }, {"HOST:PORT"})) << text;
  EXPECT_TRUE(refuses([] { return Endpoint("tls/127.0.0.1:1"); }, {"needs --tls"}));
}

}  // namespace
}  // namespace anyrig::fleet
