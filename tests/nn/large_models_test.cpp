#include <ATen/ops/tensor.h>

#include "nn/catalogue.hpp"
#include "nn/near.hpp"

namespace anyrig::nn {
namespace {

// Through a checkpoint, as published weights come.
std::unique_ptr<Network> tiny(const std::string& name) {
  const Weights seeded = Weights::seeded(1);
  seed_network(name, seeded);
  return load_network({seeded.checkpoint(), name});
}

// The expected values lie at 1/11, 3/11, ... 9/11 of each result. They are from the makers' PyTorch code.
void expect_samples(const std::string& name, const Tensor& images,
                    const std::map<std::string, std::vector<double>>& expected) {
  const NamedTensors results = tiny(name)->evaluate(images);
  ASSERT_EQ(results.size(), expected.size());
  for (const auto& [result, values] : expected) {
    const Tensor all = results.at(result).flatten();
    const Tensor places = (at::tensor({1L, 3L, 5L, 7L, 9L}) * all.numel()).floor_divide(11);
    EXPECT_LT(relative_error(all.index_select(0, places), at::tensor(values)), 1e-4) << result;
  }
}

TEST(LargeModels, LogerAgreesWithItsMakers) {
  expect_samples("loger-tiny", seeded_images(6, {56, 42}),
                 {{"confidence", {1.820979, 1.574745, 1.816638, 2.280625, 1.870056}},
                  {"depth", {0.7867559, 0.7726453, 0.777164, 0.9533948, 0.9187535}},
                  {"intrinsics", {3498.141, 25.90769, -6.025097, 808.7856, 54.8912}},
                  {"world_from_cam", {-0.5990862, 0.1717825, 0, -0.8383519, 0.8199914}}});
}

TEST(LargeModels, LogerStarAgreesWithItsMakers) {
  expect_samples("loger-star-tiny", seeded_images(6, {56, 42}),
                 {{"confidence", {1.827893, 1.560493, 1.879197, 2.385164, 1.816704}},
                  {"depth", {0.8376448, 0.7567899, 0.7845491, 0.9017115, 0.8941453}},
                  {"intrinsics", {2708.274, 33.87124, -5.953596, 753.3055, 57.16862}},
                  {"world_from_cam", {-0.5055301, 0.2682415, 0, -0.6368935, 0.7286031}}});
}

TEST(LargeModels, VggtAgreesWithItsMakers) {
  expect_samples("vggt-tiny", seeded_images(3, {70, 42}),
                 {{"confidence", {1.374514, 1.10832, 1.326943, 1.36925, 1.131265}},
                  {"depth", {1.208441, 2.166299, 1.646779, 1.90859, 2.737974}},
                  {"intrinsics", {45.82027, 20.5, 37.89503, 20.5, 43.54377}},
                  {"world_from_cam", {0.1235199, 0, 0.2545871, -2.980232e-08, -1.954782}}});
}

TEST(LargeModels, VggtOmegaAgreesWithItsMakers) {
  expect_samples("omega-tiny", seeded_images(3, {80, 48}),
                 {{"confidence", {1.393989, 1.175635, 1.664639, 1.19311, 1.259837}},
                  {"depth", {0.1537876, 2.556516, 10.4342, 17.87491, 0.07142773}},
                  {"intrinsics", {60.36401, 23.5, 32.52602, 23.5, 32.54909}},
                  {"world_from_cam", {-0.5322897, 0, -0.07350516, 0, -0.8471857}}});
}

TEST(LargeModels, MagmaAgreesWithItsMakers) {
  expect_samples("magma-tiny", seeded_images(5, {16, 16}),
                 {{"cameras", {0.960986, 0.9036469, 1.051939, 0.9677919, 0.3940595}},
                  {"confidence", {2.122093, 2.028844, 2.57576, 2.188463, 1.807584}},
                  {"points", {0.1771743, 1.071038, -0.2232678, 0.2206395, -0.1730188}}});
}

class LogerStream : public testing::Test {
 protected:
  GeometryModel& model() { return dynamic_cast<GeometryModel&>(*network_); }
  std::span<const Encoding> window(std::size_t first) const { return std::span(views_).subspan(first, 3); }
  Tensor advance(std::size_t first) { return model().advance(window(first), 1).depth; }

 private:
  std::unique_ptr<Network> network_ = tiny("loger-tiny");
  std::vector<Encoding> views_ = model().encode_each(seeded_images(9, {42, 28}));
};

TEST_F(LogerStream, RemembersUntilItIsReset) {
  const Tensor fresh = advance(2);
  model().reset();
  advance(0);
  EXPECT_GT(relative_error(advance(2), fresh), 0.01);
  model().reset();
  EXPECT_TRUE(advance(2).equal(fresh));
}

TEST_F(LogerStream, SideWindowsAndFailuresLeaveNoTrace) {
  advance(0);
  const Tensor undisturbed = advance(2);
  model().reset();
  advance(0);
  EXPECT_EQ(model().infer(window(6)).depth.size(0), 3);
  const std::array mixed{window(0)[0], model().encode(seeded_images(1, {28, 28})[0])};
  EXPECT_THAT(refusal([&] { model().advance(mixed, 1); }), testing::HasSubstr("one size"));
  EXPECT_TRUE(advance(2).equal(undisturbed));
}

}  // namespace
}  // namespace anyrig::nn
