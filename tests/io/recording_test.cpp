#include "io/kalibr.hpp"
#include "io/recordings.hpp"

namespace anyrig {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Folders = WithImages;

TEST_F(Folders, NamesThatAreTimesOrderAllCameras) {
  image("a/9.95.png", 1);
  image("a/10.000000001.PNG", 2);
  image("a/10.1.pgm", 3);
  image("b/0000000009950000000.png", 4);
  image("b/0000000010050000000.png", 5);
  Recording recording({.inputs = {folder / "a", folder / "b"}});
  EXPECT_EQ(play(recording), (Played{{0, 9950 * kMs, 1},
                                     {1, 9950 * kMs, 4},
                                     {0, 10'000 * kMs + 1, 2},
                                     {1, 10'050 * kMs, 5},
                                     {0, 10'100 * kMs, 3}}));
  EXPECT_EQ(recording.streams()[1].frames, 2);
  EXPECT_FALSE(recording.rig());
  EXPECT_THAT(recording.warnings(), IsEmpty());
}

TEST_F(Folders, OtherNamesFollowNaturalOrderWithoutStrays) {
  image("a/frame10.png", 3);
  image("a/Frame9.png", 2);
  image("a/frame1.png", 1);
  image("a/cover.png", 99);
  for (const char* name : {"a/._frame1.png", "a/Thumbs.db", "a/notes.txt"}) write(name, "stray");
  Recording recording({.inputs = {folder / "a"}, .fps = 20});
  EXPECT_EQ(play(recording), (Played{{0, 0, 1}, {0, 50 * kMs, 2}, {0, 100 * kMs, 3}}));
  EXPECT_THAT(recording.warnings(), ElementsAre(HasSubstr("cover.png")));
  EXPECT_THAT(Recording({.inputs = {folder / "a"}}).warnings(), testing::Contains(HasSubstr("--fps")));
}

TEST_F(Folders, AMissingNumberDoesNotShiftACamera) {
  for (const int n : {1, 2, 3}) image("a/left" + std::to_string(n) + ".png", n);
  for (const int n : {1, 3}) image("b/right" + std::to_string(n) + ".png", n);
  Recording recording({.inputs = {folder / "a", folder / "b"}, .fps = 1000});
  EXPECT_EQ(play(recording), (Played{{0, 0, 1}, {1, 0, 1}, {0, kMs, 2}, {0, 2 * kMs, 3}, {1, 2 * kMs, 3}}));
  EXPECT_THAT(recording.warnings(), ElementsAre(HasSubstr("skipped 1 frame: missing")));
}

TEST_F(Folders, SeparateCountersPairInOrderOnlyIfTheCountsAgree) {
  for (const int n : {0, 1, 2}) image("a/" + std::to_string(n) + ".png", n);
  for (const int n : {1, 2, 3}) image("b/" + std::to_string(n) + ".png", n);
  for (const int n : {70, 71}) image("c/" + std::to_string(n) + ".png", n);
  Recording recording({.inputs = {folder / "a", folder / "b"}, .fps = 1000});
  EXPECT_EQ(play(recording).at(1), (Seen{1, 0, 1}));
  EXPECT_TRUE(refused({.inputs = {folder / "a", folder / "c"}}, {"3 and 2 images"}));
}

TEST_F(Folders, TwoCamerasInOneFolderAreNoticed) {
  for (const char* name : {"a/I1_0.png", "a/I1_1.png", "a/I2_0.png", "a/I2_1.png"}) image(name, 0);
  EXPECT_THAT(Recording({.inputs = {folder / "a"}, .fps = 10}).warnings(),
              ElementsAre(HasSubstr("I2_0.png")));
}

TEST_F(Folders, BadFramesAreEmptyAndShareOneWarning) {
  write("a/0.0.png", "");
  image("a/0.1.png", 1);
  image("a/0.10.png", 9);
  image("a/0.2.png", 2, CV_8UC1, {48, 64});
  image("a/0.3.png", 3);
  Recording recording({.inputs = {folder / "a"}});
  EXPECT_EQ(play(recording), (Played{{0, 0, -1}, {0, 100 * kMs, 1}, {0, 200 * kMs, -1}, {0, 300 * kMs, 3}}));
  EXPECT_THAT(recording.warnings(), ElementsAre(AllOf(HasSubstr("skipped 3 frames: 2 unreadable"),
                                                      HasSubstr("0.0.png"), HasSubstr("1 with a repeated"))));
}

TEST_F(Folders, ATruncatedFileCountsEvenIfNeverAskedFor) {
  image("a/0.1.png", 1);
  fs::resize_file(image("a/0.2.png", 2), 60);
  std::ofstream(image("a/0.3.jpg", 3), std::ios::app) << "a harmless trailer";
  Recording recording({.inputs = {folder / "a"}});
  while (recording.next()) continue;
  EXPECT_THAT(recording.warnings(), ElementsAre(AllOf(HasSubstr("skipped 1 frame"), HasSubstr("0.2.png"))));
}

TEST_F(Folders, TwelveBitImagesShareOneGain) {
  image("a/0.1.png", 160, CV_16UC1);
  image("a/0.2.png", 4095, CV_16UC1);
  Recording recording({.inputs = {folder / "a"}});
  EXPECT_EQ(play(recording), (Played{{0, 100 * kMs, 10}, {0, 200 * kMs, 255}}));
}

TEST_F(Folders, DepthIsPairedByNearestTime) {
  for (const char* name : {"a/1.0.png", "a/1.1.png", "a/1.2.png", "a/1.3.png"}) image(name, 0);
  image("d/0.9.png", 500, CV_16UC1);
  image("d/1.02.png", 1000, CV_16UC1);
  image("d/1.18.png", 2000, CV_16UC1);
  image("d/1.29.png", 3000, CV_16UC1);
  Recording recording({.inputs = {folder / "a"}, .depth = folder / "d", .depth_units_per_m = 1000});
  EXPECT_TRUE(recording.has_depth());
  Played depths;
  while (const std::optional<Image> image = recording.next()) {
    depths.push_back(image->depth_m ? Seen{0, image->depth_time_ns, cvRound(image->depth_m().at<float>(0))}
                                    : Seen());
  }
  EXPECT_EQ(depths, (Played{{0, 1020 * kMs, 1}, {}, {0, 1180 * kMs, 2}, {0, 1290 * kMs, 3}}));
}

TEST_F(Folders, FloatDepthHasNoNans) {
  image("a/1.0.png", 0);
  image("d/1.0.tif", NAN, CV_32FC1);
  Recording recording({.inputs = {folder / "a"}, .depth = folder / "d", .depth_units_per_m = 1});
  EXPECT_EQ(recording.next()->depth_m().at<float>(0), 0);
}

TEST_F(Folders, TheInputsAreTheRigsFirstCameras) {
  const Lens lens({LensModel::kPinhole, 64, 48, 50, 50, 32, 24, {}});
  write_kalibr(folder / "rig.yaml", {{lens, SE3()}, {lens, SE3::transX(1)}, {lens, SE3::transX(2)}});
  const fs::path a = image("a/0.png", 0).parent_path();
  const Recording recording({.inputs = {a, a}, .calibration = {folder / "rig.yaml"}});
  ASSERT_EQ(recording.rig()->size(), 2);
  EXPECT_EQ(recording.rig()->at(1).rig_from_cam.translation().x(), 1);

  const fs::path wide = image("wide/0.png", 0, CV_8UC1, {80, 48}).parent_path();
  EXPECT_TRUE(refused({.inputs = {a, wide}, .calibration = {folder / "rig.yaml"}},
                      {"rig.yaml", "cam1: the resolution is 64x48", "80x48"}));
  EXPECT_TRUE(refused({.inputs = {a, a, a, a}, .calibration = {folder / "rig.yaml"}}, {"only 3 of the 4"}));
}

TEST_F(Folders, ErrorsNameTheCause) {
  const fs::path a = folder / "a";
  for (const char* name : {"a/1.0.png", "a/2.0.png", "late/8.0.png", "late/9.0.png"}) image(name, 0);
  image("small/1.0.png", 0, CV_16UC1, {40, 40});
  write("empty/notes.txt", "");
  write("broken/1.png", "not an image");

  EXPECT_TRUE(refused({.inputs = {folder / "absent"}}, {"absent does not exist"}));
  EXPECT_TRUE(refused({.inputs = {folder / "empty"}}, {"empty holds no images"}));
  EXPECT_TRUE(refused({.inputs = {folder / "broken"}}, {"none of the images", "broken"}));
  EXPECT_TRUE(refused({.inputs = {a / "1.0.png"}}, {"single image"}));
  EXPECT_TRUE(refused({.inputs = std::vector(9, a)}, {"9 cameras", "at most 8"}));
  EXPECT_TRUE(refused({.inputs = {a, folder / "late"}}, {"do not overlap"}));
  EXPECT_TRUE(
      refused({.inputs = {a}, .calibration = {write("nonsense.file", "cam0: [1, 2")}}, {"nonsense.file"}));
  EXPECT_TRUE(refused({.inputs = {a}, .fps = 0}, {"--fps"}));
  EXPECT_TRUE(refused({.inputs = {a}, .depth = a}, {"--depth-scale"}));
  EXPECT_TRUE(refused({.inputs = {a}, .depth_units_per_m = 1}, {"--depth DIR"}));
  EXPECT_TRUE(refused({.inputs = {a}, .depth = a, .depth_units_per_m = 1}, {"pictures, not depth"}));
  EXPECT_TRUE(
      refused({.inputs = {a}, .depth = folder / "small", .depth_units_per_m = 1}, {"40x40", "64x48"}));
}

// Encodes four frames, each brighter by 50, with FFmpeg's own program.
class Video : public WithImages {
 protected:
  fs::path encode(const std::string& name, const std::string& settings) const {
    for (const int n : {0, 1, 2, 3}) image("in/" + std::to_string(n) + ".png", 50 * n);
    ffmpeg("-framerate 25 -i in/%d.png " + settings + " " + name);
    return folder / name;
  }

  void ffmpeg(const std::string& arguments) const {
    const std::string command = "cd '" + folder.string() + "' && ffmpeg -nostdin -v error " + arguments;
    ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  }
};

TEST_F(Video, FramesCarryTheirPresentationTimes) {
  Recording recording({.inputs = {encode("a.mkv", "-vf 'setpts=N*N' -fps_mode passthrough -c:v ffv1")}});
  EXPECT_EQ(recording.streams()[0].frames, 4);
  EXPECT_EQ(play(recording),
            (Played{{0, 0, 0}, {0, 40 * kMs, 50}, {0, 160 * kMs, 100}, {0, 360 * kMs, 150}}));
  EXPECT_THAT(recording.warnings(), IsEmpty());
}

TEST_F(Video, PhoneVideosAreTurnedUpright) {
  encode("a.mp4", "-vf drawbox=w=16:h=16:c=white:t=fill -c:v mpeg4 -bf 2");
  ffmpeg("-display_rotation -90 -i a.mp4 -c copy turned.mp4");  // a quarter turn clockwise
  Recording recording({.inputs = {folder / "turned.mp4"}});
  EXPECT_EQ(recording.streams()[0].width, 48);
  EXPECT_GT(recording.next()->pixels().at<cv::Vec3b>(4, 43)[0], 200);
  EXPECT_EQ(play(recording).back().time_ns, 120 * kMs);
}

TEST_F(Video, DamageIsCountedOrRefusedInSilence) {
  const fs::path video = encode("a.mov", "-c:v rawvideo -pix_fmt rgb24 -movflags faststart");
  fs::resize_file(video, fs::file_size(video) - 64 * 48 * 3 * 3 / 2);
  testing::internal::CaptureStderr();
  Recording recording({.inputs = {video}});
  EXPECT_EQ(play(recording), (Played{{0, 0, 0}, {0, 40 * kMs, 50}}));
  EXPECT_THAT(recording.warnings(), ElementsAre(HasSubstr("skipped 2 frames")));
  EXPECT_TRUE(refused({.inputs = {write("b.mp4", "not a video")}}, {"b.mp4", "video"}));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace anyrig
