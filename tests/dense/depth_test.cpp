// Packing depth, and checking it across views.

#include <gtest/gtest.h>
#include <opencv2/core.hpp>

#include "dense/cross_check.hpp"
#include "dense/room.hpp"
#include "geometry/error.hpp"

namespace anyrig {
namespace {

TEST(DepthMap, SurvivesPackingInAnotherUnit) {
  DepthMap depth = room_depth(SE3::rotY(0.4));
  cv::RNG(1).fill(depth.bgr, cv::RNG::UNIFORM, 0, 256);
  depth.confidences.row(3) = 0;
  DepthImage image{.grid = depth.grid, .cells = pack(depth, 0.01)};
  const DepthMap back = unpack(image);
  EXPECT_EQ(cv::norm(back.confidences, depth.confidences), 0);
  EXPECT_EQ(cv::norm(back.bgr, depth.bgr, cv::NORM_INF, depth.confidences), 0);
  EXPECT_LT(cv::norm(back.inverse_range / depth.inverse_range - 100, cv::NORM_INF, depth.confidences), 0.03);
  EXPECT_EQ(cv::countNonZero(back.inverse_range.row(3)), 0);

  ++image.grid.height;
  EXPECT_THROW(unpack(image), Error);
}

TEST(CrossCheck, DropsWhatOnlyOneViewSees) {
  std::vector<DepthMap> depths;
  std::vector<OtherDepth> others;
  depths.reserve(3);
  for (const double x : {-0.2, 0.1, 0.2})
    others.push_back({&depths.emplace_back(room_depth(SE3::transX(x))), SE3::transX(-x)});
  DepthMap depth = room_depth(SE3());
  const cv::Rect passer_by(20, 20, 15, 30);
  const cv::Rect wall(40, 10, 40, 50);
  depth.inverse_range(passer_by) *= 1.1;
  const DepthMap checked = cross_check(depth, others);
  EXPECT_EQ(cv::countNonZero(checked.confidences(passer_by)), 0);
  EXPECT_EQ(cv::countNonZero(checked.confidences(wall)), wall.area());
}

}  // namespace
}  // namespace anyrig
