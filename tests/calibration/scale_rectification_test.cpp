#include "calibration/scale_rectification.hpp"

#include <gtest/gtest.h>

#include "geometry/similarity.hpp"

namespace anyrig {
namespace {

constexpr double kSpacingM = 0.54;

// Ten poses at 10 Hz of a camera on a car that turns steadily at 10 m/s.
Trajectory drive(const SE3& rig_from_cam, TimeNs first_ns, double units_per_m) {
  const Vec6 velocity = (Vec6() << 0, 0, 10, 0, 0.3, 0).finished();
  Trajectory poses;
  for (TimeNs time_ns = first_ns; poses.size() < 10; time_ns += 100'000'000) {
    poses.push_back({time_ns, Similarity{SE3(), units_per_m} *
                                  (SE3::exp(velocity * to_seconds(time_ns)) * rig_from_cam)});
  }
  return poses;
}

TEST(ScaleRectification, RecoversTheUnitOfCamerasThatNeverFireTogether) {
  const SE3 mounting(SO3::rotY(0.1), Vec3(kSpacingM, 0, 0));
  for (const double units_per_m : {0.2, 1.0, 7.0}) {
    const std::vector<SE3> mountings =
        mountings_of(drive(SE3(), 0, units_per_m), drive(mounting, 40'000'000, units_per_m));
    EXPECT_EQ(mountings.size(), 9);  // nothing comes before the primary's first pose
    EXPECT_NEAR(rectifying_scale(mountings, kSpacingM).value() * units_per_m, 1, 1e-9);
  }
}

TEST(ScaleRectification, GivesNoScaleWithoutASpacing) {
  const Trajectory primary = drive(SE3(), 0, 1);
  EXPECT_FALSE(rectifying_scale(mountings_of(primary, primary), kSpacingM));
  EXPECT_FALSE(rectifying_scale(mountings_of(primary, drive(SE3::transX(1), 5'000'000'000, 1)), kSpacingM));
}

}  // namespace
}  // namespace anyrig
