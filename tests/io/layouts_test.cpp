#include "io/recordings.hpp"
#include "io/tum.hpp"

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

TEST_F(Layouts, Kitti360HasTwoFisheyesAndTruePoses) {
  const fs::path drive = folder / "data_2d_raw/drive_0009";
  // Rectification rolls camera 0 by a quarter turn. The fisheyes are 1 and 2 m along its unrectified x.
  write("calibration/perspective.txt",
        "R_rect_00: 0 -1 0 1 0 0 0 0 1\nS_rect_00: 64 48\nS_rect_01: 64 48\n"
        "P_rect_00: 50 0 32 0 0 50 24 0 0 0 1 0\nP_rect_01: 50 0 32 -25 0 50 24 0 0 0 1 0\n");
  write("calibration/calib_cam_to_pose.txt",
        "image_00: 1 0 0 0 0 1 0 0 0 0 1 5\nimage_02: 1 0 0 1 0 1 0 0 0 0 1 5\nimage_03: 1 0 0 2 0 1 0 0 0 0 "
        "1 5\n");
  for (const char* name : {"calibration/image_02.yaml", "calibration/image_03.yaml"}) {
    write(name,
          "%YAML:1.0\nimage_width: 64\nimage_height: 48\nmirror_parameters: {xi: 2.2}\n"
          "distortion_parameters: {k1: 0.1, k2: 0.2, p1: 0, p2: 0}\n"
          "projection_parameters: {gamma1: 60, gamma2: 61, u0: 32, v0: 24}\n");
  }
  for (const char* camera : {"0/data_rect", "1/data_rect", "2/data_rgb", "3/data_rgb"})
    image(drive / (std::string("image_0") + camera) / "0000000001.png", 7);
  write("data_poses/drive_0009/poses.txt", "1 1 0 0 10 0 1 0 0 0 0 1 0\n");
  EXPECT_EQ(Recording({.inputs = {drive}}).next()->time_ns, 100 * kMs);
  EXPECT_EQ(read_trajectory(drive).at(0).time_ns, 100 * kMs);

  write(drive / "image_00/timestamps.txt", "1970-01-01 00:00:01.0\n1970-01-01 00:00:01.25\n");
  Recording recording({.inputs = {drive}});
  EXPECT_TRUE(position(recording, 1).isApprox(Vec3(0.5, 0, 0)));
  EXPECT_TRUE(position(recording, 3).isApprox(Vec3(0, 2, 0)));
  EXPECT_EQ(recording.rig()->at(2).lens.intrinsics(),
            (Intrinsics{LensModel::kUnified, 64, 48, 60, 61, 32, 24, {2.2, 0.1, 0.2, 0, 0}}));
  EXPECT_EQ(play(recording),
            (Played{{0, 1250 * kMs, 7}, {1, 1250 * kMs, 7}, {2, 1250 * kMs, 7}, {3, 1250 * kMs, 7}}));

  const fs::path of_camera =
      write("data_poses/drive_0009/cam0_to_world.txt", "1 0 1 0 10 -1 0 0 0 0 0 1 5 0 0 0 1\n");
  for (const fs::path& path : {drive / "", of_camera, of_camera.parent_path() / "poses.txt"}) {
    const TimedPose truth = read_trajectory(path).at(0);
    EXPECT_EQ(truth.time_ns, 1250 * kMs);
    EXPECT_TRUE((truth.world_from_rig * Vec3(0, 2, 0)).isApprox(Vec3(12, 0, 5))) << path;
  }
}

TEST_F(Layouts, NcltIsUndistortedAndUpright) {
  constexpr TimeNs kTimeNs = 1'326'030'975'000'500'000;
  const fs::path session = folder / "images/2012-01-08";
  cv::Mat1b stored(48, 64, uchar{0});
  stored(20, 30) = 200;
  fs::create_directories(session / "lb3/Cam1");
  cv::imwrite(session / "lb3/Cam1/1326030975000500.tiff", stored);
  EXPECT_TRUE(refused({.inputs = {session}}, {"K_cam1.csv", "cam_params"}));
  for (const std::string n : {"1", "2", "3", "4", "5"}) {
    write("cam_params/K_cam" + n + ".csv", "400,0,808\n0,400,616\n0,0,1\n");
    write("cam_params/x_lb3_c" + n + ".csv", "0,0,0,0,90,0\n");  // as on the Ladybug, x points down
  }
  // The bright pixel is 100 right of the principal point, which is down, and 40 below it, which is left.
  const std::string table = "width/cols = 1616 , height/rows = 1232\r\n656 908 20.0 30.0\r\n";
  write("U2D/U2D_Cam1_1616X1232.txt", table);
  EXPECT_TRUE(refused({.inputs = {session}}, {"cut short"}));
  write("U2D/U2D_Cam1_1616X1232.txt", table + "1231 1615 -1 -1\r\n");

  Recording recording({.inputs = {session}});
  const Image seen = recording.next().value();
  const Intrinsics& lens = recording.rig()->at(0).lens.intrinsics();
  const cv::Point bright(cvRound(lens.cx) - 40, cvRound(lens.cy) + 100);
  EXPECT_EQ(seen.time_ns, kTimeNs);
  EXPECT_EQ(seen.pixels().at<uchar>(bright), 200);
  EXPECT_EQ(cv::countNonZero(seen.mask), 1);

  // The robot heads east, pitched up by 0.5 rad, in a north-east-down world.
  const fs::path file =
      write("ground_truth/groundtruth_2012-01-08.csv",
            "1326030974000000,nan,nan,nan,nan,nan,nan\n1326030975000000,0,0,0,0,0.5,1.5708\n"
            "1326030975001000,0,2,0,0,0.5,1.5708\n");
  const Trajectory truth = read_trajectory(session);
  ASSERT_EQ(truth.size(), 1);
  const SE3& pose = truth[0].world_from_rig;
  EXPECT_EQ(truth[0].time_ns, kTimeNs);
  EXPECT_LT((pose.so3() * Vec3::UnitZ() - Vec3(0, std::cos(0.5), -std::sin(0.5))).norm(), 0.02);
  EXPECT_LT((pose.so3() * Vec3::UnitY() - Vec3(0, std::sin(0.5), std::cos(0.5))).norm(), 0.02);
  EXPECT_NEAR(pose.translation().y() - read_trajectory(file).at(0).world_from_rig.translation().y(), 1, 1e-9);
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
  // The body is at (1, 2, 3), turned so as to undo the camera's quarter turn about z.
  write("mav0/state_groundtruth_estimate0/data.csv",
        "#timestamp, p_RS_R_x [m]\r\n7,1,2,3,0.70710678,0,0,-0.70710678,9,9,9,0,0,0,0,0,0\r\n");
  const TimedPose truth = read_trajectory(folder).at(0);
  EXPECT_EQ(truth.time_ns, 7);
  EXPECT_LT((truth.world_from_rig * SE3::trans(-1, -2, -3)).log().norm(), 1e-6);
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
  write(sequence / "groundtruth.txt", "# ground truth\n1.0 4 5 6 0 0 0 1\n");
  EXPECT_EQ(read_trajectory(sequence).at(0).world_from_rig.translation(), Vec3(4, 5, 6));

  fs::rename(sequence, folder / "renamed");
  EXPECT_FALSE(Recording({.inputs = {folder / "renamed"}}).rig());
  EXPECT_TRUE(Recording({.inputs = {folder / "renamed"}, .calibration = {"freiburg3"}}).rig());
}

}  // namespace
}  // namespace anyrig
