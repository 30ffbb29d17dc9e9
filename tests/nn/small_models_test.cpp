// The expected values come from the makers' PyTorch code, on the same seeded weights and images.

#include <ATen/ops/tensor.h>

#include "nn/catalogue.hpp"
#include "nn/near.hpp"

namespace anyrig::nn {
namespace {

// Eight of a result's values, evenly spaced unless `places` says otherwise.
struct Sample {
  std::string result;
  std::vector<double> values;
  std::vector<Index> places;
};

void expect_makers_results(const std::string& name, Index views, const std::vector<Sample>& samples) {
  const Weights seeded = Weights::seeded(1);
  seed_network(name, seeded);
  const TemporaryFile file;
  write_safetensors(file.path, seeded.checkpoint());
  for (const auto& [precision, tolerance] : {std::pair(at::kFloat, 1e-4), std::pair(at::kBFloat16, 5e-2)}) {
    const NamedTensors results = load_network(Weights::load(file.path, {.precision = precision}))
                                     ->evaluate(seeded_images(views, {70, 42}));
    for (Sample sample : samples) {
      const Tensor flat = results.at(sample.result).flatten();
      for (Index i = std::ssize(sample.places); i < 8; ++i)
        sample.places.push_back(i * (flat.numel() - 1) / 7);
      EXPECT_LT(relative_error(flat.index_select(0, at::tensor(sample.places)), at::tensor(sample.values)),
                tolerance)
          << sample.result << " in " << precision;
    }
  }
}

TEST(Dinov2, AgreesWithItsMakers) {
  expect_makers_results(
      "dinov2-tiny", 2,
      {{"descriptor",
        {0.0579445, 0.0221397, -0.0323158, -0.081057, -0.0156027, 0.000616805, -0.0707114, -0.00297473}}});
}

TEST(Salad, AgreesWithItsMakers) {
  expect_makers_results(
      "salad-tiny", 2,
      {{"descriptor",
        {0.0502039, -0.14656, 0.000342037, 0.0095044, -0.0748665, 0.14676, -0.102025, -0.0163029}}});
}

TEST(MegaLoc, AgreesWithItsMakers) {
  expect_makers_results(
      "megaloc-tiny", 2,
      {{"descriptor",
        {-0.16696, 0.0810451, -0.231439, -0.110299, 0.125223, 0.0729537, -0.107126, 0.0234632}}});
}

TEST(DepthAnything, AgreesWithItsMakers) {
  expect_makers_results(
      "da3-tiny", 3,
      {{"depth", {1.41243, 2.28311, 1.63182, 1.72105, 3.40939, 2.31265, 2.86267, 1.18515}},
       {"confidence", {1.55882, 1.2496, 1.15854, 1.29696, 1.1342, 1.26879, 1.24255, 1.59175}},
       {"intrinsics", {53.904, 37.945, 20.5, 57.5525, 34.5, 20.5, 37.2456, 20.5}},
       {"world_from_cam",
        {0.136101, -0.974805, 0.0451229, 0.244148, -0.376768, 0.466219, 0.61276, -1.07856},
        {0, 1, 3, 6, 18, 23, 41, 43}}});
}

TEST(Catalogue, RefusesANetworkOfAnotherKind) {
  const Weights seeded = Weights::seeded(1);
  seed_network("dinov2-tiny", seeded);
  EXPECT_THAT(refusal([&] { load_as<GeometryModel>({seeded.checkpoint(), "the file"}, "a geometry model"); }),
              testing::HasSubstr("the file holds dinov2, which is not a geometry model"));
}

}  // namespace
}  // namespace anyrig::nn
