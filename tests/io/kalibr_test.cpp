#include "io/kalibr.hpp"

#include "io/file.hpp"
#include "io/files.hpp"

namespace anyrig {
namespace {

constexpr const char* kLens = R"(
  camera_model: pinhole
  intrinsics: [400, 401, 320, 240]
  distortion_model: radtan
  distortion_coeffs: [-0.2, 0.05, 0, 1e-05]
  resolution: [640, 480]
)";

// Camera 1 is 0.1 m to the right of camera 0, and looks to the right.
constexpr const char* kChained =
    "  T_cn_cnm1: [[0, 0, -1, 0], [0, 1, 0, 0], [1, 0, 0, -0.1], [0, 0, 0, 1]]\n";

class Kalibr : public InFolder {
 protected:
  static std::string pair(const std::string& first_pose = "", const std::string& second_pose = kChained) {
    return std::string("cam0:") + kLens + first_pose + "cam1:" + kLens + second_pose;
  }

  void expect_pair(const std::string& text) const {
    const Rig rig = read_kalibr(write("rig.yaml", text));
    ASSERT_EQ(rig.size(), 2) << text;
    EXPECT_EQ(rig[1].lens.intrinsics(),
              (Intrinsics{LensModel::kPinhole, 640, 480, 400, 401, 320, 240, {-0.2, 0.05, 0, 1e-5}}));
    EXPECT_LT(rig[0].rig_from_cam.log().norm(), 1e-12);
    EXPECT_TRUE((rig[1].rig_from_cam * Vec3(0, 0, 1)).isApprox(Vec3(1.1, 0, 0))) << text;
  }

  auto reading(const std::string& text) const {
    return [this, text] { read_kalibr(write("bad.yaml", text)); };
  }
};

TEST_F(Kalibr, EveryLensModelComesBack) {
  const std::vector<std::pair<LensModel, std::vector<double>>> lenses{
      {LensModel::kPinhole, {}},
      {LensModel::kPinhole, {-0.1, 0.01, 1e-5, 2e-4, 1e-3, 0.1, 0.01, 1e-3}},
      {LensModel::kKannalaBrandt, {0.01, -0.002, 1e-3, 1e-4}},
      {LensModel::kUnified, {1.2}},
      {LensModel::kUnified, {1.2, -0.1, 0.02, 1e-3, 1e-4}},
      {LensModel::kExtendedUnified, {0.6, 1.1}},
      {LensModel::kDoubleSphere, {-0.2, 0.6}},
      {LensModel::kEquirectangular, {}}};
  Rig written;
  SE3 rig_from_cam;
  for (const auto& [model, coefficients] : lenses) {
    written.push_back({Lens({model, 640, 480, 1000 / 3.0, 301, 320.25, 240, coefficients}), rig_from_cam});
    rig_from_cam *= SE3::exp(Vec6(0.1, 0.2, -0.1, 0.3, 1, -0.2));
  }
  write_kalibr(folder / "rig.yaml", written);
  const Rig read = read_kalibr(folder / "rig.yaml");
  ASSERT_EQ(read.size(), written.size());
  for (std::size_t i = 0; i < read.size(); ++i) {
    EXPECT_EQ(read[i].lens.intrinsics(), written[i].lens.intrinsics());
    EXPECT_TRUE(read[i].rig_from_cam.matrix().isApprox(written[i].rig_from_cam.matrix(), 1e-12));
  }
  // Python's reader would take 1e-05 for a string.
  EXPECT_THAT(read_file(folder / "rig.yaml"), testing::HasSubstr("1.0e-05"));
}

TEST_F(Kalibr, OmniIntrinsicsStartWithXi) {
  const Rig rig =
      read_kalibr(write("rig.yaml", replaced(replaced(pair(), "pinhole", "omni"), "[400", "[1.5, 400")));
  EXPECT_EQ(rig[0].lens.intrinsics(),
            (Intrinsics{LensModel::kUnified, 640, 480, 400, 401, 320, 240, {1.5, -0.2, 0.05, 0, 1e-5}}));
}

TEST_F(Kalibr, AllWaysToPlaceACameraAgree) {
  expect_pair(pair());
  expect_pair(pair("  T_cam_imu: [[1, 0, 0, 0], [0, 1, 0, -2], [0, 0, 1, 0], [0, 0, 0, 1]]\n",
                   "  T_cam_imu: [[0, 0, -1, 0], [0, 1, 0, -2], [1, 0, 0, -0.1], [0, 0, 0, 1]]\n"));
  expect_pair(pair("  T_imu_cam: [[1, 0, 0, 0], [0, 1, 0, 2], [0, 0, 1, 0], [0, 0, 0, 1]]\n",
                   "  T_imu_cam: [[0, 0, 1, 0.1], [0, 1, 0, 2], [-1, 0, 0, 0], [0, 0, 0, 1]]\n"));
}

TEST_F(Kalibr, ReadsFilesAsUsersSaveThem) {
  expect_pair("%YAML:1.0 # for OpenCV\n\n" + pair());
  expect_pair("\xEF\xBB\xBF%YAML:1.0\r\n---\r\n" + replaced(pair(), "\n", "\r\n"));
  expect_pair(replaced(replaced(pair(), "pinhole", "PinHole"), "cam", "Cam"));
}

TEST_F(Kalibr, NamesWhatIsWrong) {
  EXPECT_TRUE(refuses(reading("cam0: [1, 2"), {"bad.yaml", "not valid YAML"}));
  EXPECT_TRUE(refuses(reading(""), {"bad.yaml", "not a calibration"}));
  EXPECT_TRUE(refuses(reading(pair("", "")), {"cam1: T_cn_cnm1 is missing"}));
  EXPECT_TRUE(refuses(reading(replaced(pair(), "cam1:", "cam2:")), {"cam1 is missing"}));
  EXPECT_TRUE(refuses(reading(replaced(pair(), "cam1:", "cam0:")), {"cam0 appears twice"}));
  EXPECT_TRUE(
      refuses(reading(replaced(pair(), "-1, 0]", "-1.1, 0]")), {"cam1: T_cn_cnm1", "not a rotation"}));
  EXPECT_TRUE(refuses(reading(replaced(pair(), "-1, 0]", "1, 0]")), {"reflection"}));
  EXPECT_TRUE(refuses(reading(replaced(pair(), "[0, 0, 0, 1]", "[0.1, 0, 0, 1]")), {"transposed"}));
  EXPECT_TRUE(refuses(reading(replaced(pair(), "400, ", "")), {"cam0: intrinsics needs 4 numbers"}));
  EXPECT_TRUE(refuses(reading(replaced(pair(), "400", ".nan")), {"intrinsics", "finite"}));
  EXPECT_TRUE(refuses(reading(replaced(pair(), "400", "-400")), {"bad.yaml: cam0"}));
  EXPECT_TRUE(refuses(reading(replaced(pair(), "radtan", "barrel")), {"`barrel` is not supported"}));
  EXPECT_TRUE(refuses(reading(replaced(pair(), "radtan", "none")), {"needs a distortion_model"}));

  const std::string on_imu = "  T_cam_imu: [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]\n";
  EXPECT_TRUE(refuses(reading(pair(on_imu, on_imu + kChained)), {"contradicts", "90.0 degrees", "100 mm"}));
}

}  // namespace
}  // namespace anyrig
