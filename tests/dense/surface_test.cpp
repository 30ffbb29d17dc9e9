// Anchors, the spline and fusion, on submaps that each have a distortion of their own.

#include "dense/surface.hpp"

#include <deque>
#include <numbers>

#include <Eigen/Cholesky>
#include <gtest/gtest.h>
#include <opencv2/core.hpp>

#include "dense/room.hpp"
#include "dense/spline.hpp"
#include "geometry/sampler.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr int kPerLap = 6;

// Two turns on the spot, so that each submap meets its neighbours and the other lap.
class DistortedLaps : public testing::Test {
 protected:
  DistortedLaps() {
    Sampler sampler(3);
    for (int submap = 0; submap < 2 * kPerLap; ++submap) {
      const Vec3f wave = 1.5F * sampler.direction().cast<float>();
      PlacedSubmap& placed = submaps.emplace_back();
      for (int step = 0; step < 3; ++step) {
        const SE3 pose = SE3::rotY(2 * std::numbers::pi * (submap + step / 3.0) / kPerLap) * SE3::transX(0.3);
        DepthMap depth = room_depth(pose);
        depth.inverse_range.forEach([&](float& inverse, const int* at) {
          const Vec3f point = pose.cast<float>() * Vec3f(bearing_of(kRoomGrid, at[1], at[0]) / inverse);
          inverse *= 1 + 0.015F * std::sin(wave.dot(point) + static_cast<float>(submap));
        });
        placed.push_back({&images.emplace_back(0, SE3(), kRoomGrid, pack(depth, 1)), {pose}});
      }
    }
  }

  // Two submaps' heights above the true wall, where they see the same place.
  struct Seam {
    std::array<std::size_t, 2> submaps;
    Vec3f position;
    double gap;
  };

  std::vector<Seam> seams(const std::vector<std::vector<Pull>>& pulls) const {
    std::map<VoxelKey, std::map<std::size_t, std::pair<Vec3f, int>>> places;
    for (std::size_t submap = 0; submap < submaps.size(); ++submap) {
      const Spline spline(pulls[submap]);
      for (Sheet& sheet : sheets_of(submaps[submap])) {
        spline.warp(sheet.surfels);
        for (const Surfel& surfel : sheet.surfels) {
          const auto [height, normal] = nearest_wall(surfel.position);
          const Vec3f foot = surfel.position - (height - 0.01F) * normal;
          const bool in_a_corner = ((kRoomHalves - foot.cwiseAbs()).array() < 0.2F).count() > 1;
          if (surfel.weight == 0 || in_a_corner) continue;
          auto& [sum, count] =
              places[voxel_of(foot, 0.1F)].try_emplace(submap, Vec3f::Zero(), 0).first->second;
          sum += surfel.position;
          ++count;
        }
      }
    }
    std::vector<Seam> found;
    for (const auto& [place, seen] : places) {
      for (auto a = seen.begin(); a != seen.end(); ++a) {
        for (auto b = std::next(a); b != seen.end(); ++b) {
          const Vec3f first = a->second.first / a->second.second;
          const Vec3f second = b->second.first / b->second.second;
          found.push_back({{a->first, b->first}, first, nearest_wall(first).second.dot(first - second)});
        }
      }
    }
    return found;
  }

  std::deque<DepthImage> images;
  std::vector<PlacedSubmap> submaps;
};

TEST_F(DistortedLaps, TheSplineLeavesAtMostHalfTheSeamsOfTheBestSimilarities) {
  // The similarities are small, so those that minimise this very error follow from linear least squares.
  const std::vector<Seam> rigid = seams(std::vector<std::vector<Pull>>(submaps.size()));
  Eigen::MatrixXd jacobian = Eigen::MatrixXd::Zero(std::ssize(rigid), 7 * std::ssize(submaps));
  Eigen::VectorXd gaps(rigid.size());
  for (int i = 0; i < gaps.size(); ++i) {
    const Vec3 point = rigid[i].position.cast<double>();
    const Vec3 normal = nearest_wall(rigid[i].position).second.cast<double>();
    const Vec7 row = (Vec7() << normal, point.cross(normal), point.dot(normal)).finished();
    jacobian.row(i).segment<7>(7 * rigid[i].submaps[0]) = row;
    jacobian.row(i).segment<7>(7 * rigid[i].submaps[1]) = -row;
    gaps[i] = rigid[i].gap;
  }
  Eigen::MatrixXd information = jacobian.transpose() * jacobian;
  information.diagonal().array() += 1e-6;
  gaps -= jacobian * information.ldlt().solve(jacobian.transpose() * gaps);
  const double similarity_m = std::sqrt(gaps.cwiseAbs2().mean());

  const std::vector<Seam> warped = seams(tie_anchors(submaps, [] {}));
  double squares = 0;
  for (const Seam& seam : warped) squares += seam.gap * seam.gap;
  const double spline_m = std::sqrt(squares / static_cast<double>(warped.size()));
  std::cout << "seams: " << similarity_m << " m with similarities, " << spline_m << " m with splines\n";
  EXPECT_GT(similarity_m, 0.005);
  EXPECT_LT(spline_m, 0.5 * similarity_m);
}

TEST_F(DistortedLaps, FuseIntoColouredWallsThatFaceTheRoom) {
  std::vector<float> cosines;
  fuse_surface(submaps, [](double) {}).for_each([&](const Surfel& surfel) {
    cosines.push_back(surfel.normal.dot(nearest_wall(surfel.position).second));
    ASSERT_TRUE(surfel.rgb.isApprox(Vec3f(250, 120, 10)));
  });
  ASSERT_GT(cosines.size(), 10'000);
  EXPECT_GT(quantile(cosines, 0.1), 0.95);
}

TEST(VoxelCloud, MakesTwoLayersOneAndKeepsToItsBudget) {
  for (const std::size_t budget : {100'000, 1000}) {
    VoxelCloud cloud(0.01F, budget);
    for (int i = 0; i < 10'000; ++i) {
      const Vec3f place =
          Eigen::Vector3i(i % 100, i / 100, 0).cast<float>() * 0.01F + Vec3f::Constant(0.005F);
      cloud.add({place, Vec3f::UnitZ(), Vec3f::Zero(), 3e4});
      cloud.add({place + Vec3f(0, 0, 0.02F), Vec3f::UnitZ(), Vec3f::Zero(), 1e4});
    }
    cloud.add({Vec3f(0, 0, 5), Vec3f::UnitZ(), Vec3f::Zero(), 1});  // too uncertain to keep
    std::size_t count = 0;
    cloud.for_each([&](const Surfel& surfel) {
      ++count;
      ASSERT_NEAR(surfel.position.z(), 0.01, 1e-4);
    });
    EXPECT_LE(count, std::min<std::size_t>(budget, 10'000));
    EXPECT_GT(count, std::min<std::size_t>(budget, 10'000) / 5);
  }
}

}  // namespace
}  // namespace anyrig
