#include "sim/simulation.hpp"

#include <numbers>

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "geometry/error.hpp"

namespace anyrig::sim {
namespace {

constexpr double kPi = std::numbers::pi;

std::vector<Image> images_of(Simulation simulation) {
  std::vector<Image> images;
  while (auto image = simulation.next()) images.push_back(*image);
  return images;
}

std::vector<Image> images_of(const SimulationOptions& options) { return images_of(Simulation(options)); }

double mean_difference(const cv::Mat& a, const cv::Mat& b) {
  return cv::norm(a, b, cv::NORM_L1) / static_cast<double>(a.total());
}

Trajectory standing(double duration_s) {
  return make_path(duration_s, [](double) { return SE3(); });
}

// The median difference in grey levels between an image with depth and another camera's view of its points.
double reprojection_error(const Image& from, const Lens& from_lens, const Image& to, const Lens& to_lens,
                          const SE3& to_from_from) {
  const cv::Mat_<float> depth = from.depth_m();
  const cv::Mat_<std::uint8_t> source = from.pixels();
  const cv::Mat target = to.pixels();
  std::vector<double> differences;
  for (int y = 0; y < depth.rows; y += 2) {
    for (int x = 0; x < depth.cols; x += 2) {
      if (depth(y, x) == 0) continue;
      const Vec3 bearing = from_lens.unproject({x, y}).value();
      const auto pixel = to_lens.project(to_from_from * Vec3(bearing / bearing.z() * depth(y, x)));
      if (!pixel || !to_lens.contains(*pixel, 2)) continue;
      cv::Mat_<float> seen;
      cv::getRectSubPix(target, {1, 1}, cv::Point2d(pixel->x(), pixel->y()), seen, CV_32F);
      differences.push_back(std::abs(seen(0) - static_cast<float>(source(y, x))));
    }
  }
  EXPECT_GT(differences.size(), 300);
  std::ranges::sort(differences);
  return differences.at(differences.size() / 2);
}

TEST(Simulation, EveryCameraAgreesWithTruthAndDepthAtItsOwnTime) {
  SimulationOptions options{.rig = named_rig("kitti-360", 0.25), .path = drive_path(20), .depth = true};
  options.rig[2].lens = named_rig("kitti-360", 0.6)[2].lens;
  options.rig.pop_back();
  options.cameras = {
      {}, {.phase_s = 0.04, .clock_offset_s = 0.01, .knocks = {{0, {1, -2, 1}}}}, {.phase_s = 0.07}};
  const Simulation simulation(options);
  const std::vector<Image> images = images_of(simulation);
  for (const int camera : {1, 2}) {
    const Image& image = images[camera];
    const TimeNs time_ns = image.time_ns + to_nanoseconds(options.cameras[camera].clock_offset_s);
    const SE3 cam_from_world = SE3(simulation.mount_error(camera, image.time_ns), Vec3::Zero()) *
                               (pose_at(options.path, time_ns) * options.rig[camera].rig_from_cam).inverse();
    const auto error = [&](const SE3& fault) {
      return reprojection_error(images[0], options.rig[0].lens, image, options.rig[camera].lens,
                                cam_from_world * simulation.truth()[0].world_from_rig * fault);
    };
    EXPECT_LT(error(SE3()), 2) << camera;
    EXPECT_LT(error(SE3()), 0.7 * error(SE3::rotX(0.005))) << camera;
  }
}

TEST(Simulation, GivesTheSameBytesOnAnyThreadCountAndOthersForAnotherSeed) {
  SimulationOptions options{.rig = named_rig("mono", 0.3), .noise_grey = 2, .traffic_per_s = 1};
  const auto render = [&](int threads) {
    const tbb::global_control allow(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute([&] { return images_of(options)[7].pixels(); });
  };
  const cv::Mat first = render(1);
  EXPECT_EQ(mean_difference(first, render(5)), 0);
  options.seed = 2;
  EXPECT_GT(mean_difference(first, render(1)), 15);
}

TEST(Simulation, NothingComesNearThePath) {
  // Out, and back the same way 0.6 m higher, in a world with z up that is far from its origin.
  const Trajectory there_and_back = make_path(20, [](double time_s) {
    const double along_m = 60 * std::sin(kPi * time_s / 20);
    return SE3::trans(4e5, 5e6, 300) * SE3::rotX(-kPi / 2) *
           SE3::trans(0, -0.05 * along_m - 0.03 * time_s, along_m);
  });
  const Lens wide({LensModel::kEquirectangular, 32, 16, 16 / kPi, 16 / kPi, 15.5, 7.5});
  const auto check = [&](World world, const Trajectory& path, double least_m, double ground_m,
                         double slack_m) {
    const SimulationOptions options{
        .world = world, .rig = {{wide, SE3()}}, .path = path, .fps = 3, .depth = true};
    for (const Image& image : images_of(options)) {
      cv::Mat_<float> range = image.depth_m();
      range.forEach([&](float& value, const int* at) { value /= wide.unproject({at[1], at[0]})->z(); });
      double nearest_m = 0;
      cv::minMaxLoc(range, &nearest_m, nullptr, nullptr, nullptr, range > 0);
      ASSERT_GT(nearest_m, least_m) << image.time_ns;
      ASSERT_NEAR(range(15, 16), ground_m, slack_m) << image.time_ns;
    }
  };
  check(World::kStreets, drive_path(400), 1.5, 1.65, 0.1);
  check(World::kStreets, loop_path(200), 1.5, 1.65, 0.1);
  check(World::kStreets, there_and_back, 1.2, 1.65, 0.4);
  check(World::kRoom, room_path(25), 1, 1.6, 0.4);
  check(World::kCorridors, corridors_path(100), 1, 1.4, 0.1);
}

TEST(Simulation, TheCorridorsLookTheSameAndThePassageDoesNot) {
  const auto view = [](double x) {
    return images_of({.world = World::kCorridors,
                      .rig = named_rig("handheld", 0.25),
                      .path = {{0, SE3::trans(x, 0, 5)}}})[0]
        .pixels();
  };
  EXPECT_LT(mean_difference(view(0), view(20)), 0.05);
  EXPECT_GT(mean_difference(view(0), view(10)), 15);
}

TEST(Simulation, OneLayoutIsOneWorld) {
  SimulationOptions options{.rig = named_rig("mono", 0.2), .path = drive_path(60)};
  const cv::Mat whole = images_of(options)[20].pixels();
  options.layout = options.path;
  options.path.erase(options.path.begin(), options.path.begin() + 40);
  EXPECT_EQ(mean_difference(whole, images_of(options)[0].pixels()), 0);
}

TEST(Simulation, CamerasKeepTheirOwnRatesAndDropFrames) {
  SimulationOptions options{.rig = named_rig("stereo", 0.1),
                            .path = standing(10),
                            .fps = 30,
                            .cameras = {{}, {.fps = 20, .clock_offset_s = -0.037}}};
  std::vector<Image> images = images_of(options);
  EXPECT_EQ(images.size(), 301 + 201);
  EXPECT_EQ(std::ranges::find(images, 1, &Image::camera)->time_ns, 37'000'000);
  EXPECT_TRUE(std::ranges::is_sorted(images, {}, &Image::time_ns));

  options.dropped_share = 0.2;
  const Simulation simulation(options);
  EXPECT_NEAR(simulation.image_count(), 400, 30);
  EXPECT_EQ(simulation.truth().size(), std::ranges::count(images_of(simulation), 0, &Image::camera));
}

TEST(Simulation, FaultsShowInThePictures) {
  const SimulationOptions clean{.rig = named_rig("mono", 0.2), .path = standing(12), .fps = 1};
  const cv::Mat still = images_of(clean)[0].pixels();
  const auto change = [&](int second, const std::function<void(SimulationOptions&)>& spoil) {
    SimulationOptions options = clean;
    spoil(options);
    return mean_difference(still, images_of(options)[second].pixels());
  };
  EXPECT_NEAR(change(1, [](auto& options) { options.noise_grey = 5; }), 5 * std::sqrt(2 / kPi), 0.15);
  EXPECT_GT(change(1, [](auto& options) { options.exposure_stops = 2; }), 3);
  EXPECT_GT(change(1, [](auto& options) { options.traffic_per_s = 1; }), 1);
  EXPECT_GT(change(2, [](auto& options) { options.lorries_s = {2}; }), 20);
  EXPECT_EQ(change(11, [](auto& options) { options.lorries_s = {2}; }), 0);
  const auto cover = [](auto& options) { options.cameras = {{.covered = {{2, 4}}}}; };
  EXPECT_NEAR(change(2, cover), cv::mean(still)[0], 1e-9);
  EXPECT_EQ(change(4, cover), 0);
}

TEST(Simulation, MountsDriftAtTheGivenRate) {
  const Simulation simulation({.rig = named_rig("stereo", 0.1),
                               .path = standing(300),
                               .cameras = {{}, {.drift_deg_per_sqrt_s = 0.1}}});
  double sum_of_squares = 0;
  for (int second = 0; second < 300; ++second) {
    const SO3 step = simulation.mount_error(1, to_nanoseconds(second + 1)) *
                     simulation.mount_error(1, to_nanoseconds(second)).inverse();
    sum_of_squares += step.log().squaredNorm();
  }
  EXPECT_NEAR(std::sqrt(sum_of_squares / 900) * 180 / kPi, 0.1, 0.01);
}

TEST(Simulation, TheRingHasNoOverlap) {
  const Rig ring = named_rig("ring");
  const Vec3 right_edge = ring[0].lens.unproject({639.5, 0}).value();
  EXPECT_LT(ring[1].lens.project(ring[1].rig_from_cam.so3().inverse() * right_edge).value().x(), -0.5);
}

TEST(Simulation, RefusesNonsense) {
  EXPECT_THROW(named_rig("hexacopter"), Error);
  EXPECT_THROW(Simulation({.rig = {}}), Error);
  EXPECT_THROW(Simulation({.fps = 0}), Error);
  EXPECT_THROW(Simulation({.noise_grey = NAN}), Error);
  EXPECT_THROW(Simulation({.path = {{5, SE3()}, {5, SE3()}}}), Error);
  EXPECT_THROW(Simulation({.cameras = {{.clock_offset_s = 1}}}), Error);
}

}  // namespace
}  // namespace anyrig::sim
