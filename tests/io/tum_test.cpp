#include "io/tum.hpp"

#include "io/file.hpp"
#include "io/files.hpp"
#include "io/ply.hpp"

namespace anyrig {
namespace {

using Tum = InFolder;
using File = InFolder;

TEST_F(Tum, KeepsEveryNanosecond) {
  Trajectory written{{-1'500'000'001, SE3()}, {-1, SE3()}};
  for (TimeNs i = 0; i < 1000; ++i) {
    written.push_back(
        {4'403'636'584'763'555'583 + i * 999'999'937, SE3::exp(Vec6(1, -2, 3, 0.1, 0.2, -0.3))});
  }
  write_tum(folder / "a.tum", written);
  const Trajectory read = read_trajectory(folder / "a.tum");
  ASSERT_EQ(read.size(), written.size());
  for (std::size_t i = 0; i < read.size(); ++i) {
    ASSERT_EQ(read[i].time_ns, written[i].time_ns);
    ASSERT_LT((read[i].world_from_rig.inverse() * written[i].world_from_rig).log().norm(), 1e-8);
  }
}

TEST_F(Tum, ReadsFilesAsUsersSaveThem) {
  const std::string clean = "1.5 1 2 3 0 0 0 1\n2.5 4 5 6 0 0 1 0\n";
  for (const std::string& text :
       {clean, "\xEF\xBB\xBF" + clean, replaced(clean, "\n", "\r\n\r\n"), replaced(clean, " ", ", "),
        replaced(clean, " ", "\t"), replaced(clean, " ", ";") + ";;;\n",
        "My run\ntime,x,y,z,qx,qy,qz,qw\n" + clean, "# comment\n" + replaced(clean, "1.5", "1.500000E+00"),
        std::string("2.5 4 5 6 0 0 1 0\n1.5 1 2 3 0 0 0 1")}) {
    write_tum(folder / "out.tum", read_trajectory(write("in.tum", text)));
    EXPECT_EQ(replaced(replaced(read_file(folder / "out.tum"), ".000000000", ""), "00000000", ""), clean)
        << text;
  }
}

TEST_F(Tum, ReadsKittiPoses) {
  const auto [trajectory, has_times] =
      read_trajectory_file(write("00.txt", "1 0 0 0 0 1 0 0 0 0 1 0\n0 -1 0 4 1 0 0 5 0 0 1 6\n"));
  EXPECT_FALSE(has_times);
  ASSERT_EQ(trajectory.size(), 2);
  EXPECT_EQ(trajectory[1].time_ns, kKittiPeriodNs);
  EXPECT_TRUE((trajectory[1].world_from_rig * Vec3(1, 0, 0)).isApprox(Vec3(4, 6, 6)));
}

TEST_F(Tum, NamesWhatIsWrong) {
  const auto reading = [&](const char* text) {
    return [this, text] { read_trajectory(write("bad.tum", text)); };
  };
  EXPECT_TRUE(refuses(reading("# nothing\n"), {"bad.tum", "no poses"}));
  EXPECT_TRUE(refuses(reading("1 0 0 0 0 0 0 1\n2 0 0\n"), {"bad.tum, line 2", "8 fields"}));
  EXPECT_TRUE(refuses(reading("1 nan 0 0 0 0 0 1\n"), {"field 2"}));
  EXPECT_TRUE(refuses(reading("1 0 0 0 0 0 0 0\n"), {"unit quaternion"}));
  EXPECT_TRUE(refuses(reading("1403636584763555584 0 0 0 0 0 0 1\n"), {"seconds"}));
  EXPECT_TRUE(refuses(reading("1,5;0;0;0;0;0;0;1\n"), {"decimal points"}));
  EXPECT_TRUE(refuses(reading("t x y z qw qx qy qz\n1 0 0 0 1 0 0 0\n"), {"starts with w"}));
  EXPECT_TRUE(refuses([&] { read_trajectory(folder / "absent.tum"); }, {"absent.tum", "No such file"}));
}

TEST_F(File, AFullDiskKeepsTheOldFile) {
  const fs::path path = write("a.txt", "old");
  fs::create_symlink("/dev/full", folder / "a.txt.partial");
  EXPECT_TRUE(refuses([&] { write_file(path, "new"); }, {"a.txt", "No space left"}));
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(File, PlyPacksFifteenBytesAPoint) {
  write_ply(folder / "a.ply", std::vector<ColouredPoint>(2, {Vec3f(1, 0, -2), {'r', 'g', 'b'}}));
  const std::string point("\0\0\x80\x3f\0\0\0\0\0\0\0\xc0rgb", 15);
  EXPECT_THAT(read_file(folder / "a.ply"), testing::HasSubstr("element vertex 2\n"));
  EXPECT_TRUE(read_file(folder / "a.ply").ends_with("end_header\n" + point + point));
}

}  // namespace
}  // namespace anyrig
