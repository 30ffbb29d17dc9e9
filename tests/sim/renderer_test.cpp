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
  for (int step = 0; step < 8; ++step) {
    const double edge_px = 40 + 0.13 * step;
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

// Many views of the road, one below the other, averaged down to the size of pinhole(1) and slightly blurred.
cv::Mat road_views(int zoom) {
  const Renderer renderer(pinhole(zoom));
  const Scene scene = road();
  cv::Mat views;
  for (int i = 0; i < 16; ++i) {
    cv::Mat view = renderer.radiance(scene, SE3::transX(3 * i) * SE3::rotX(-0.45) * SE3::rotZ(0.1));
    cv::resize(view, view, {96, 64}, 0, 0, cv::INTER_AREA);
    cv::GaussianBlur(view, view, {}, 1);
    views.push_back(view(cv::Rect(2, 2, 92, 60)));
  }
  return views;
}

TEST(Renderer, FiltersAGrazingTextureAsSupersamplingWouldWithoutShiftingIt) {
  const cv::Mat reference = road_views(6);
  const cv::Mat difference = road_views(1) - reference;
  EXPECT_LT(cv::norm(difference), 0.2 * cv::norm(reference - cv::mean(reference)));
  for (const int along_x : {0, 1}) {
    cv::Mat slope;
    cv::Sobel(reference, slope, CV_32F, along_x, 1 - along_x, 1, 0.5);
    const double shift_px = slope.dot(difference) / slope.dot(slope);
    EXPECT_LT(std::abs(shift_px), 0.02);
  }
}

}  // namespace
}  // namespace anyrig::sim
