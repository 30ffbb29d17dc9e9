#include "atlas/occupancy.hpp"

#include <gtest/gtest.h>

namespace anyrig {
namespace {

// Rays along x from a camera 1 m above the ground.
class Occupancy : public testing::Test {
 protected:
  void see(float x_m, float height_m, int times = 2) {
    scan.returns.insert(scan.returns.end(), times, {{x_m, 0, height_m - 1}});
  }

  int cell_at(double x_m) const {
    const OccupancyGrid grid = occupancy_of({scan}, {0.1, 0.15, 2});
    const Eigen::Vector2i cell = ((Vec2(x_m, 0.05) - grid.origin_m) / grid.cell_m).cast<int>();
    return grid.cells(cell.y(), cell.x());
  }

  Scan scan{{0.05, 0.05, 1}, {Vec3::UnitZ(), 1}};
};

TEST_F(Occupancy, FloorAndCeilingAreNotInTheWay) {
  see(2, 0);
  see(3, 2.5);
  see(5, 1);
  EXPECT_EQ(cell_at(2.05), OccupancyGrid::kFree);
  EXPECT_EQ(cell_at(3.05), OccupancyGrid::kFree);
  EXPECT_EQ(cell_at(5.05), OccupancyGrid::kOccupied);
  EXPECT_EQ(cell_at(5.15), OccupancyGrid::kUnknown);
}

TEST_F(Occupancy, RaysThroughAnObstacleRemoveIt) {
  see(2, 1.02F);
  see(5, 1, 20);
  EXPECT_EQ(cell_at(2.05), OccupancyGrid::kFree);
}

TEST_F(Occupancy, RaysOverAnObstacleClearNeitherItNorWhatIsJustBehind) {
  see(2, 0.5);
  see(5, 1, 20);
  EXPECT_EQ(cell_at(1.35), OccupancyGrid::kFree);
  EXPECT_EQ(cell_at(2.05), OccupancyGrid::kOccupied);
  EXPECT_EQ(cell_at(2.35), OccupancyGrid::kUnknown);
}

}  // namespace
}  // namespace anyrig
