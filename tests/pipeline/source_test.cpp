#include "pipeline/source.hpp"

#include <gtest/gtest.h>

#include "io/files.hpp"

namespace anyrig {
namespace {

using Reopening = InFolder;

TEST_F(Reopening, GivesTheRunsTimesOrSaysWhatChanged) {
  for (const char* const name : {"cam/0.pgm", "cam/1.pgm"})
    write(name, "P5 64 48 255\n" + std::string(3072, 'x'));
  const auto camera = [](int width) {
    return Camera{Lens({LensModel::kPinhole, width, 48, 50, 50, 32, 24})};
  };
  RunStart run{.rig = {camera(64)},
               .clock_offsets_s = {0.5},
               .source = source_of({.inputs = {fs::relative(folder / "cam")}, .fps = 4})};
  EXPECT_TRUE(fs::path(run.source.inputs.at(0)).is_absolute());
  const auto recording = reopen(run);
  EXPECT_EQ(recording->next()->time_ns, 500'000'000);
  EXPECT_EQ(recording->next()->time_ns, 750'000'000);

  run.rig = {camera(80)};
  EXPECT_TRUE(refuses([&] { reopen(run); }, {"no longer holds"}));
  fs::rename(folder / "cam", folder / "moved");
  EXPECT_TRUE(refuses([&] { reopen(run); }, {"cam", "is gone"}));
}

}  // namespace
}  // namespace anyrig
