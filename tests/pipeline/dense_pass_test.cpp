#include "pipeline/dense_pass.hpp"

#include <unordered_map>

#include <gtest/gtest.h>
#include <opencv2/core.hpp>

#include "dense/depth_map.hpp"
#include "dense/voxel.hpp"
#include "geometry/statistics.hpp"
#include "io/files.hpp"
#include "pipeline/slam.hpp"
#include "pipeline/stored.hpp"
#include "sim/simulation.hpp"

namespace anyrig {
namespace {

class NearbyPoints {
 public:
  NearbyPoints(const std::vector<ColouredPoint>& cloud, float radius_m) : radius_m_(radius_m) {
    for (const ColouredPoint& point : cloud) voxels_[voxel_of(point.position, radius_m)].push_back(point);
  }

  // The points within the radius, relative to the place.
  std::vector<ColouredPoint> around(const Vec3f& place) const {
    std::vector<ColouredPoint> found;
    for (int i = 0; i < 27; ++i) {
      const Vec3f shift = Eigen::Vector3i(i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1).cast<float>() * radius_m_;
      const auto voxel = voxels_.find(voxel_of(place + shift, radius_m_));
      if (voxel == voxels_.end()) continue;
      for (const auto& [position, rgb, normal] : voxel->second) {
        if ((position - place).norm() < radius_m_) found.push_back({position - place, rgb, normal});
      }
    }
    return found;
  }

 private:
  float radius_m_;
  std::unordered_map<VoxelKey, std::vector<ColouredPoint>> voxels_;
};

// Points on what camera 0 sees, in the frame of its first pose.
std::vector<ColouredPoint> visible_surface(sim::SimulationOptions world) {
  world.depth = true;
  world.fps = 1;
  world.rig.pop_back();
  sim::Simulation simulation(world);
  std::vector<ColouredPoint> surface;
  for (const auto& [time_ns, world_from_cam] : simulation.truth()) {
    const cv::Mat1f depth_m = simulation.next()->depth_m();
    const SE3 first_from_cam = simulation.truth()[0].world_from_rig.inverse() * world_from_cam;
    const auto at = [&](int x, int y) -> Vec3f {
      const Vec3 bearing = *world.rig[0].lens.unproject(Vec2(x, y));
      return (first_from_cam * Vec3(bearing * depth_m(y, x) / bearing.z())).cast<float>();
    };
    for (int y = 10; y < depth_m.rows - 1; y += 20) {
      for (int x = 10; x < depth_m.cols - 1; x += 20)
        surface.push_back(
            {at(x, y), {}, (at(x, y + 1) - at(x, y)).cross(at(x + 1, y) - at(x, y)).normalized()});
    }
  }
  return surface;
}

// Two laps in the smallest room that the simulator builds: its walls are 2.4 m from the layout.
sim::SimulationOptions small_room() {
  Trajectory path = sim::room_path(22);
  for (TimedPose& pose : path)
    pose.world_from_rig.translation() = 0.4 * (pose.world_from_rig.translation() - Vec3(2, 0, 0));
  return {.world = sim::World::kRoom,
          .rig = sim::named_rig("handheld"),
          .path = path,
          .layout = {{0, SE3::transX(-0.1)}, {1'000'000'000, SE3::transX(0.1)}},
          .fps = 3,
          .noise_grey = 2};
}

class DenseRun : public InFolder {
 protected:
  Results run(const sim::SimulationOptions& world, const DenseProgress& proceed = {}) const {
    sim::Simulation simulation(world);
    sim::Simulation again(world);
    Slam slam(simulation.rig(), folder / "map.db");
    while (auto image = simulation.next()) slam.add(std::move(*image));
    const auto next = [&] {
      std::optional<Image> image = again.next();
      if (image) image->mask = mask;
      return image;
    };
    return slam.finish(DenseOptions{next, proceed});
  }

  cv::Mat1b mask;
};

TEST_F(DenseRun, GivesSingleWallsInARoomThatIsCircledTwice) {
  const sim::SimulationOptions world = small_room();
  Results results = run(world);
  const Sophus::SE3f first_from_world = results.pieces.at(0)[0].world_from_rig.inverse().cast<float>();
  for (ColouredPoint& point : results.cloud)
    point = {first_from_world * point.position, point.rgb, first_from_world.so3() * point.normal};

  const NearbyPoints cloud(results.cloud, 0.1F);
  const std::vector<ColouredPoint> surface = visible_surface(world);
  double covered = 0;
  std::vector<float> thicknesses;
  for (const auto& [position, rgb, normal] : surface) {
    bool is_covered = false;
    std::vector<float> heights;  // of the layers that face the same way, above and below this place
    for (const ColouredPoint& near : cloud.around(position)) {
      is_covered |= near.position.norm() < 0.03F;
      if (near.position.cross(normal).norm() < 0.03F && near.normal.dot(normal) > 0.7F)
        heights.push_back(near.position.dot(normal));
    }
    covered += is_covered ? 1 : 0;
    if (!heights.empty()) thicknesses.push_back(std::ranges::max(heights) - std::ranges::min(heights));
  }
  covered /= static_cast<double>(surface.size());
  std::cout << covered << " is covered; walls are " << median(thicknesses) << " m thick, 90 % under "
            << quantile(thicknesses, 0.9) << '\n';
  EXPECT_GT(covered, 0.9);
  EXPECT_LT(quantile(thicknesses, 0.9), 0.03);
}

TEST_F(DenseRun, KeepsTheDepthFoundBeforeItIsStopped) {
  const sim::SimulationOptions world{.world = sim::World::kRoom,
                                     .rig = sim::named_rig("handheld", 0.4),
                                     .path = sim::room_path(4),
                                     .depth = true};
  const Results results = run(world, [](const std::string&, double share) { return share == 0; });
  int depths = 0;
  Store::open(folder / "map.db").read([&](const Record& record) {
    depths += std::holds_alternative<SubmapDepth>(record) ? 1 : 0;
  });
  EXPECT_EQ(depths, 1);
  EXPECT_FLOAT_EQ(results.cloud.at(0).normal.norm(), 1);
  EXPECT_EQ(load_results(folder / "map.db").cloud.size(), results.cloud.size());
}

TEST_F(DenseRun, KeepsNoDepthUnderAMask) {
  const sim::SimulationOptions world{.world = sim::World::kRoom,
                                     .rig = sim::named_rig("handheld", 0.4),
                                     .path = sim::room_path(1),
                                     .depth = true};
  const Lens& lens = world.rig[0].lens;
  mask = cv::Mat1b(lens.height(), lens.width(), 255);
  mask.rowRange(2 * lens.height() / 3, lens.height()) = 0;
  run(world);
  int above = 0;
  int below = 0;
  Store::open(folder / "map.db").read([&](const Record& record) {
    if (!std::holds_alternative<SubmapDepth>(record)) return;
    for (const DepthImage& image : std::get<SubmapDepth>(record).images) {
      const cv::Mat1b known = unpack(image).confidences;
      above += cv::countNonZero(known.rowRange(0, known.rows / 2));
      below += cv::countNonZero(known.rowRange(3 * known.rows / 4, known.rows));
    }
  });
  EXPECT_GT(above, 1000);
  EXPECT_EQ(below, 0);
}

}  // namespace
}  // namespace anyrig
