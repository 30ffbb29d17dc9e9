#include "io/recordings.hpp"

namespace anyrig {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Layouts = WithImages;

// Four rectified cameras at x = 0, 0.5, -0.1 and 0.3 m; the last is also 0.2 m behind the others.
std::string kitti_projections(const std::string& key) {
  return replaced(
      "P0: 50 0 32 0 0 50 24 0 0 0 1 0\nP1: 50 0 32 -25 0 50 24 0 0 0 1 0\n"
      "P2: 50 0 32 5 0 50 24 0 0 0 1 0\nP3: 50 0 32 -8.6 0 50 24 4.8 0 0 1 0.2\n",
      "P", key);
}

Vec3 position(const Recording& recording, int camera) {
  return recording.rig().value().at(camera).rig_from_cam.translation();
}

TEST_F(Layouts, KittiOdometryTimesFramesByNumber) {
  write("calib.txt", kitti_projections("P") + "Tr: 1 0 0 0 0 1 0 0 0 0 1 0\n");
  write("times.txt", "0.000000e+00\r\n1.037359e-01\r\n2.000000e-01\r\n3.000000e-01\r\n4.000000e-01\r\n");
  image("image_2/000001.png", 1);
  image("image_2/000003.png", 3);
  image("image_3/000001.png", 11);
  Recording recording({.inputs = {folder}});
  EXPECT_TRUE(position(recording, 0).isZero());
  EXPECT_TRUE(position(recording, 1).isApprox(Vec3(0.4, 0, -0.2)));
  EXPECT_EQ(play(recording),
            (Played{{0, 103'735'900, 1}, {1, 103'735'900, 11}, {0, 200 * kMs, -1}, {0, 300 * kMs, 3}}));
  EXPECT_THAT(recording.warnings(), ElementsAre(HasSubstr("skipped 7 frames: missing")));

  image("image_2/000005.png", 5);
  EXPECT_TRUE(refused({.inputs = {folder}}, {"times.txt has 5 times", "000005.png"}));
}

TEST_F(Layouts, ABackwardTimeIsSkipped) {
  write("times.txt", "1\n2\n1.5\n3\n");
  for (const int n : {0, 1, 2, 3}) image("image_0/00000" + std::to_string(n) + ".png", n);
  Recording recording({.inputs = {folder}});
  EXPECT_EQ(play(recording), (Played{{0, 1000 * kMs, 0}, {0, 2000 * kMs, 1}, {0, 3000 * kMs, 3}}));
  EXPECT_THAT(recording.warnings(), ElementsAre(HasSubstr("backward time")));
}

TEST_F(Layouts, KittiRawCamerasFireTogether) {
  const fs::path drive = folder / "2011_09_26/2011_09_26_drive_0001_sync";
  std::string calibration = "calib_time: 09-Jan-2012 13:57:47\n" + kitti_projections("P_rect_0");
  Played expected;
  for (int camera = 0; camera < 4; ++camera) {
    const std::string n = std::to_string(camera);
    calibration += "S_rect_0" + n + ": 6.4e+01 4.8e+01\n";
    image(drive / ("image_0" + n) / "data/0000000000.png", camera);
    write(drive / ("image_0" + n) / "timestamps.txt", "2011-09-26 13:04:32.35" + n + "950336\n");
    expected.push_back({camera, 1'317'042'272'350'950'336, camera});
  }
  write("elsewhere/calib_cam_to_cam.txt", calibration);
  EXPECT_FALSE(Recording({.inputs = {drive}}).rig());
  EXPECT_TRUE(Recording({.inputs = {drive}, .calibration = {folder / "elsewhere"}}).rig());

  write("2011_09_26/calib_cam_to_cam.txt", calibration);
  Recording recording({.inputs = {drive / ""}});
  EXPECT_TRUE(position(recording, 3).isApprox(Vec3(0.3, 0, -0.2)));
  EXPECT_EQ(play(recording), expected);
}

TEST_F(Layouts, EurocPlacesCamerasOnTheBody) {
  for (const int camera : {0, 1}) {
    const fs::path sensor = "mav0/cam" + std::to_string(camera);
    write(sensor / "sensor.yaml",
          "T_BS:\n  cols: 4\n  rows: 4\n  data: [0, -1, 0, 0, 1, 0, 0, " + std::to_string(camera) +
              ", 0, 0, 1, 0, 0, 0, 0, 1]\nresolution: [64, 48]\ncamera_model: pinhole\nintrinsics: [50, 50, "
              "32, 24]\n"
              "distortion_model: radial-tangential\ndistortion_coefficients: [-0.1, 0, 0, 0]\n");
    write(sensor / "data.csv", "#timestamp [ns],filename\r\n5,gone.png\r\n7,a.png\r\n");
    image(sensor / "data/a.png", camera);
  }
  for (const fs::path& input : {folder, folder / "mav0"}) {
    Recording recording({.inputs = {input}});
    EXPECT_TRUE(position(recording, 1).isApprox(Vec3(1, 0, 0)));
    EXPECT_EQ(recording.rig()->at(1).lens.intrinsics().coefficients[0], -0.1);
    EXPECT_EQ(play(recording), (Played{{0, 7, 0}, {1, 7, 1}}));
  }
}

TEST_F(Layouts, TumKnowsItsSensorsAndDepthScale) {
  const fs::path sequence = folder / "rgbd_dataset_freiburg2_desk";
  write(sequence / "rgb.txt", "# color images\n1.0 rgb/a.png\n1.03 rgb/a.png\n");
  write(sequence / "depth.txt", "# depth maps\n1.01 depth/a.png\n");
  image(sequence / "rgb/a.png", 1, CV_8UC3, {640, 480});
  image(sequence / "depth/a.png", 10'000, CV_16UC1, {640, 480});
  Recording recording({.inputs = {sequence}});
  EXPECT_NEAR(recording.rig().value()[0].lens.intrinsics().fx, 520.9, 0.1);
  EXPECT_FLOAT_EQ(recording.next()->depth_m().at<float>(0), 2);

  fs::rename(sequence, folder / "renamed");
  EXPECT_FALSE(Recording({.inputs = {folder / "renamed"}}).rig());
  EXPECT_TRUE(Recording({.inputs = {folder / "renamed"}, .calibration = {"freiburg3"}}).rig());
}

}  // namespace
}  // namespace anyrig
