#include "report/report.hpp"

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "report/number_table.hpp"

namespace anyrig {
namespace {

// A day's drive of eight cameras, with every list far beyond what a page can hold.
struct HugeRun {
  static constexpr int kFrames = 400'000;
  static constexpr int kPieces = 1'000;

  HugeRun() {
    for (int frame = 0; frame < kFrames; ++frame) {
      times_ns.push_back(frame * TimeNs{100'000'000});
      poses.push_back({times_ns.back(), SE3::transZ(frame)});
    }
    for (CalibrationLog::History& mount : mounts)
      mount.samples.assign(kFrames / 4, {0, MountState::kMoved, Vec3::Ones(), Vec3::Ones()});
    report.robots.push_back({"huge", {}, times_ns, mounts});
    report.worlds.push_back({{{0, std::span(poses).subspan(kPieces)}}, loops, cloud});
    for (int piece = 0; piece < kPieces; ++piece) report.worlds.push_back({{{0, {&poses[piece], 1}}}});
  }

  std::vector<TimeNs> times_ns;
  Trajectory poses;
  std::vector<CalibrationLog::History> mounts{7};
  std::vector<std::array<Vec3, 2>> loops{kFrames, {Vec3::Zero(), Vec3::Ones()}};
  std::vector<ColouredPoint> cloud{1'999'999, {Vec3f::Ones()}};
  Report report;
};

TEST(Report, StaysUnderTenMegabytes) {
  const std::filesystem::path path = std::filesystem::path(testing::TempDir()) / "anyrig_huge_report.html";
  const std::vector<double> knocks_s(HugeRun::kFrames, 1700000000.123456);
  nlohmann::ordered_json summary;
  summary["calibration"][0]["moved_at_s"] = knocks_s;
  write_report(path, HugeRun().report, summary);
  EXPECT_GT(std::filesystem::file_size(path), 5'000'000);
  EXPECT_LT(std::filesystem::file_size(path), 10'000'000);
  std::filesystem::remove(path);
}

TEST(NumberTable, WritesBase64) {
  NumberTable numbers;
  numbers.add({1, -2.5});
  std::string text = "=";
  numbers.append_base64(text);
  EXPECT_EQ(text, "=AACAPwAAIMAA");
}

}  // namespace
}  // namespace anyrig
