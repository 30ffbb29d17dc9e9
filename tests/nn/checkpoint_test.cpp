#include "nn/catalogue.hpp"
#include "nn/checkpoint_files.hpp"

namespace anyrig::nn {
namespace {

using testing::HasSubstr;

std::string refusal_of(const std::string& bytes) {
  return refusal([&] { read_bytes(bytes); });
}

TEST(Safetensors, ReadsWhatItWrote) {
  const Checkpoint written = mixed(), read = read_bytes(safetensors_of(written));
  EXPECT_EQ(read.metadata, written.metadata);
  ASSERT_EQ(read.tensors.size(), written.tensors.size());
  for (const auto& [name, tensor] : written.tensors) EXPECT_TRUE(read.tensors.at(name).equal(tensor)) << name;
}

TEST(PyTorchFile, GivesTheNetworkOfATrainingCheckpoint) {
  const Tensor b = at::arange(6, at::kFloat).view({2, 3});
  for (const bool wide : {false, true}) {
    const Checkpoint read = read_bytes(archive_of(kPickle, wide));
    ASSERT_EQ(read.tensors.size(), 3);
    EXPECT_TRUE(read.tensors.at("a").equal(b));
    EXPECT_TRUE(read.tensors.at("b").equal(b.slice(1, 1).t()));
    EXPECT_EQ(read.tensors.at("c").item<float>(), 1.5);
    EXPECT_EQ(read.metadata,
              (Metadata{{"config.rate", "0.25"}, {"config.taps.0", "4"}, {"config.taps.1", "-300"}}));
  }
}

TEST(PyTorchFile, CallsNothing) {
  const std::filesystem::path trace = TemporaryFile().path.string() + "-trace";
  const std::string path = trace.string();
  const std::string pickle = "\x80\2cos\nmkdir\nX" + little_endian(path.size(), 4) + path + "\x85R.";
  EXPECT_THAT(refusal_of(archive_of(pickle)), HasSubstr("no state dictionary"));
  EXPECT_FALSE(std::filesystem::exists(trace));
}

TEST(PyTorchFile, RefusesToUnfoldWithoutEnd) {
  EXPECT_THAT(refusal_of(archive_of("\x80\2]q\0(h\0h\0h\0e."s)),
              HasSubstr("far more entries"));  // a list of itself
  std::string overreaching = kPickle;
  overreaching.replace(overreaching.find("QK\0K\2K\3"s), 3, "QK\1");
  EXPECT_THAT(refusal_of(archive_of(overreaching)), HasSubstr("module.a reaches outside"));
}

TEST(Checkpoint, DamageIsRefusedOrReadWithinBounds) {
  for (const std::string& whole : {archive_of(kPickle, true), safetensors_of(mixed())}) {
    for (std::size_t at = 0; at < whole.size(); ++at) {
      EXPECT_THAT(refusal_of(whole.substr(0, std::min(at, whole.size() - 3))),
                  HasSubstr("cannot read the weights in"));
      for (const char letter : {'\0', '9', 'h', '\xff'}) {
        std::string damaged = whole;
        damaged[at] = letter;
        EXPECT_NO_THROW(refusal([&] {
          for (const auto& [name, tensor] : read_bytes(damaged).tensors) tensor.clone();
        })) << at;
      }
    }
  }
}

TEST(Weights, NameTheTensorThatIsMissingExtraMisshapenOrNotFinite) {
  const Weights seeded = Weights::seeded(1);
  seed_network("dinov2-tiny", seeded);
  const auto refusal_with = [&](const std::string& name, const Tensor& tensor) {
    Checkpoint changed = seeded.checkpoint();
    changed.tensors.erase(name);
    if (tensor.defined()) changed.tensors[name] = tensor;
    return refusal([&] { load_network({changed, "the file"}); });
  };
  const Tensor bias = seeded_tensor("bias", {128});
  EXPECT_EQ(refusal_with("norm.bias", bias), "");
  EXPECT_THAT(refusal_with("blocks.1.ls2.gamma", {}),
              HasSubstr("the file: tensor blocks.1.ls2.gamma is missing"));
  EXPECT_THAT(refusal_with("head.bias", bias), HasSubstr("head.bias is no part"));
  EXPECT_THAT(refusal_with("norm.bias", bias.slice(0, 1)), HasSubstr("norm.bias has shape [127], not [128]"));
  EXPECT_THAT(refusal_with("norm.bias", bias / 0), HasSubstr("norm.bias is not finite"));
  EXPECT_THAT(refusal_with("cls_token", {}), HasSubstr("cls_token is missing"));
}

}  // namespace
}  // namespace anyrig::nn
