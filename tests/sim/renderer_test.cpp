#include "sim/renderer.hpp"

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "sim/materials.hpp"
#include "sim/scene.hpp"

namespace anyrig::sim {
namespace {

Lens pinhole(int zoom = 1) {
  return Lens({LensModel::kPinhole, 96 * zoom, 64 * zoom, 100.0 * zoom, 100.0 * zoom, 48.0 * zoom - 0.5,
               32.0 * zoom - 0.5});
}

Scene scene_of(const Quad& quad, const Texture& texture) {
  Random random(1);
  Mesh mesh;
  mesh.add_face(quad, texture, random);
  return Scene(mesh);
}

Scene road() {
  Random random(2);
  return scene_of({Point(-90, 1.5, 1), Point(90, 1.5, 1), Point(90, 1.5, 90), Point(-90, 1.5, 90)},
                  patchwork(random, 4, 100));
}

TEST(Renderer, PutsSilhouettesWithinAThirtiethOfAPixel) {
  const Renderer renderer(pinhole());
  for (double edge_px = 40; edge_px < 41; edge_px += 0.13) {
    const double x = (edge_px - 47.5) / 100;
    const Scene wall =
        scene_of({Point(-9, 9, 1), Point(x, 9, 1), Point(x, -9, 1), Point(-9, -9, 1)}, {.brightness = 0});
    const cv::Mat_<float> row = renderer.radiance(wall, SE3()).row(40);
    EXPECT_NEAR(95.5 - cv::sum(row)[0] / row(95), edge_px, 1.0 / 30);
  }
}

TEST(Renderer, DepthIsExactAtPixelCentres) {
  const cv::Mat_<float> depth = Renderer(pinhole()).depth_m(road(), SE3());
  EXPECT_EQ(depth(10, 10), 0);
  for (int y = 36; y < 64; ++y) EXPECT_NEAR(depth(y, 90) / (150 / (y - 31.5)), 1, 1e-4);
}

TEST(Renderer, RaysThatAreAlmostLevelStillHit) {
  const Scene wall =
      scene_of({Point(-9, 9, 1), Point(9, 9, 1), Point(9, -9, 1), Point(-9, -9, 1)}, {.brightness = 0});
  for (const double angle_rad : {1e-20, -1e-20}) {
    EXPECT_EQ(cv::countNonZero(Renderer(pinhole()).radiance(wall, SE3::rotZ(angle_rad))), 0);
  }
}

// The judge is the same view with 64 times the pixels, averaged down.
TEST(Renderer, FiltersAGrazingTextureWithoutShiftingIt) {
  const SE3 pose = SE3::rotX(-0.45) * SE3::rotZ(0.1);
  const auto soft = [](const cv::Mat& image) {
    cv::Mat result;
    cv::GaussianBlur(image, result, {}, 1);
    return result;
  };
  cv::Mat reference;
  cv::resize(Renderer(pinhole(8)).radiance(road(), pose), reference, {96, 64}, 0, 0, cv::INTER_AREA);
  reference = soft(reference);
  const cv::Mat difference = soft(Renderer(pinhole()).radiance(road(), pose)) - reference;

  cv::Scalar mean;
  cv::Scalar contrast;
  cv::meanStdDev(reference, mean, contrast);
  EXPECT_LT(cv::norm(difference) / std::sqrt(96 * 64), 0.15 * contrast[0]);
  for (const int along_x : {0, 1}) {
    cv::Mat slope;
    cv::Sobel(reference, slope, CV_32F, along_x, 1 - along_x, 1, 0.5);
    const double shift_px = slope.dot(difference) / slope.dot(slope);
    EXPECT_LT(std::abs(shift_px), 0.01);
  }
}

}  // namespace
}  // namespace anyrig::sim
