#include "nn/training/trainer.hpp"

#include <cmath>

#include "nn/blocks/layers.hpp"
#include "nn/near.hpp"

namespace anyrig::nn {
namespace {

using testing::HasSubstr;

// One layer learns to copy another.
struct Pupil {
  Weights weights = Weights::seeded(1).trainable();
  Linear layer{weights, 4, 3}, teacher{Weights::seeded(2), 4, 3};
  Lesson lesson{.name = "copying",
                .parameters = weights.parameters(),
                .schedule = {.steps = 200, .peak_rate = 0.05, .weight_decay = 0},
                .batches_per_step = 2,
                .loss = [this](int step, int batch) { return error(2 * step + batch); }};

  Tensor error(int seed) const {
    const Tensor x = seeded_tensor("x", {8, 4}, {}, seed);
    return (layer(x) - teacher(x)).square().mean();
  }
};

TEST(Trainer, WarmsUpAndDecays) {
  const Schedule schedule{.steps = 10'500};
  EXPECT_DOUBLE_EQ(schedule.rate_at(250), 0.5e-4);
  EXPECT_DOUBLE_EQ(schedule.rate_at(500), 1e-4);
  EXPECT_NEAR(schedule.rate_at(5500), 0.525e-4, 1e-12);
  EXPECT_NEAR(schedule.rate_at(10'500), 0.05e-4, 1e-12);
}

TEST(Trainer, LearnsAndResumesExactly) {
  const TemporaryFile state;
  const Pupil steady, stopped, resumed;
  int reviews = 0;
  ASSERT_TRUE(train(steady.lesson, state.path, {.report = [&](const std::string&) { ++reviews; }}));
  EXPECT_EQ(reviews, 10);
  EXPECT_LT(steady.error(-1).item<double>(), 1e-4);

  std::filesystem::remove(state.path);
  const auto until_33 = [](const std::string&, Index done, Index) { return done < 33; };
  ASSERT_FALSE(train(stopped.lesson, state.path, {.proceed = until_33}));
  int steps = 0;
  ASSERT_TRUE(train(resumed.lesson, state.path,
                    {.proceed = [&](const std::string&, Index, Index) { return ++steps > 0; }}));
  EXPECT_EQ(steps, 200 - 33);
  EXPECT_TRUE(resumed.lesson.parameters.at("weight").equal(steady.lesson.parameters.at("weight")));

  Pupil other;
  other.lesson.fingerprint = "other data";
  EXPECT_THAT(refusal([&] { train(other.lesson, state.path); }), HasSubstr("--overwrite"));
}

TEST(Trainer, SkipsABadBatchAndRefusesMany) {
  const TemporaryFile state;
  Pupil pupil;
  pupil.lesson.loss = [&](int step, int) { return pupil.error(step) * (step == 7 ? NAN : 1); };
  train(pupil.lesson, state.path);
  EXPECT_LT(pupil.error(-1).item<double>(), 1e-4);

  std::filesystem::remove(state.path);
  pupil.lesson.loss = [&](int step, int) { return pupil.error(step) * NAN; };
  EXPECT_THAT(refusal([&] { train(pupil.lesson, state.path); }), HasSubstr("not finite"));
}

}  // namespace
}  // namespace anyrig::nn
