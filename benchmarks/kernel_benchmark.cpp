// The odometry's kernels beside OpenCV's, on one thread and on simulated frames of KITTI's size. Each of ours
// runs once per instruction set: --benchmark_filter='AVX2|OpenCV' leaves out the others. The counters say how
// well each did its job.

#include <benchmark/benchmark.h>
#include <hwy/targets.h>
#include <opencv2/calib3d.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>

#include "geometry/statistics.hpp"
#include "optimize/pose_fit.hpp"
#include "sim/simulation.hpp"
#include "vision/corners.hpp"
#include "vision/flow.hpp"

namespace anyrig {
namespace {

constexpr int kPoints = 400;
constexpr int kSpacingPx = 12;
constexpr int kFlowTop = 3;
constexpr int kCandidates = 64;
const cv::Size kFlowWindow(8, 8);

cv::Point2f to_cv(const Vec2f& pixel) { return {pixel.x(), pixel.y()}; }

struct Track {
  Vec3 position;  // in the first camera's frame
  Vec2f first;
  Vec2f second;
  Vec2f guess;  // of the second, a pixel off
  Mat2f warp;
  Patch patch;
};

// Two successive frames of a drive, and corners whose true motion is known.
struct Scene {
  Scene() {
    sim::Simulation drive({.rig = sim::named_rig("mono"), .depth = true, .noise_grey = 2});
    const Image first = *drive.next();
    images = {first.pixels(), drive.next()->pixels()};
    for (int i = 0; i < 2; ++i) pyramids[i].build(images[i]);
    first_from_second = drive.truth()[0].world_from_rig.inverse() * drive.truth()[1].world_from_rig;

    const cv::Mat_<float> depth_m = first.depth_m();
    std::vector<cv::Point2f> corners;
    cv::goodFeaturesToTrack(images[0], corners, 0, 0.001, kSpacingPx);
    for (const cv::Point2f& corner : corners) {
      const Vec2 pixel(corner.x, corner.y);
      if (tracks.size() == kPoints || depth_m(corner) <= 0 || !lens.contains(pixel, 10)) continue;
      const Vec3 bearing = *lens.unproject(pixel);
      const Vec3 position = bearing * depth_m(corner) / bearing.z();
      const Vec3 seen = first_from_second.inverse() * position;
      const Vec2 second = lens.project(seen).value_or(Vec2::Zero());
      if (!lens.contains(second, 20) || second.x() < kCandidates + 20 ||
          second.x() > lens.width() - kCandidates - 20)
        continue;
      tracks.push_back({position, pixel.cast<float>(), second.cast<float>(),
                        second.cast<float>() + Vec2f(0.8, -0.6),
                        static_cast<float>(position.z() / seen.z()) * Mat2f::Identity(),
                        cut_patch(pyramids[0], 0, pixel.cast<float>())});
    }
  }

  const Lens lens = sim::named_rig("mono").front().lens;
  std::array<cv::Mat, 2> images;
  std::array<Pyramid, 2> pyramids;
  SE3 first_from_second;
  std::vector<Track> tracks;
};

using Found = std::vector<std::optional<Vec2f>>;

void report(benchmark::State& state, const Scene& scene, const Found& found) {
  std::vector<float> errors;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i]) errors.push_back((*found[i] - scene.tracks[i].second).norm());
  }
  state.counters["points"] = static_cast<double>(found.size());
  state.counters["found"] = static_cast<double>(errors.size());
  if (!errors.empty()) state.counters["median_px"] = median(errors);
}

template <typename Find>
void time_tracks(benchmark::State& state, const Scene& scene, const Find& find) {
  Found found(scene.tracks.size());
  while (state.KeepRunning()) std::ranges::transform(scene.tracks, found.begin(), find);
  report(state, scene, found);
}

void pyramid(benchmark::State& state, const Scene& scene) {
  Pyramid levels;
  while (state.KeepRunning()) levels.build(scene.images[0]);
}

// Without derivatives, as ours has none.
void pyramid_opencv(benchmark::State& state, const Scene& scene) {
  std::vector<cv::Mat> levels;
  while (state.KeepRunning()) {
    cv::buildOpticalFlowPyramid(scene.images[0], levels, kFlowWindow, scene.pyramids[0].top_level(), false);
  }
}

void corners(benchmark::State& state, const Scene& scene) {
  std::vector<Corner> found;
  while (state.KeepRunning()) found = detect_corners(scene.pyramids[0], 0);
  state.counters["found"] = static_cast<double>(found.size());
}

// With the same window, no spacing, and a threshold that lets about as many through.
void corners_opencv(benchmark::State& state, const Scene& scene) {
  const std::vector<Corner> ours = detect_corners(scene.pyramids[0], 0);
  const double quality = ours.back().strength / ours.front().strength;
  std::vector<cv::Point2f> found;
  while (state.KeepRunning())
    cv::goodFeaturesToTrack(scene.images[0], found, 0, quality, 0, cv::noArray(), 5);
  state.counters["found"] = static_cast<double>(found.size());
}

const Vec2f kFlowError(4, 3);

void flow(benchmark::State& state, const Scene& scene) {
  time_tracks(state, scene, [&](const Track& track) {
    return follow(scene.pyramids[0], track.first, scene.pyramids[1], {track.second + kFlowError, track.warp},
                  kFlowTop, 0);
  });
}

// With our window and stopping rule. Its derivatives are made beforehand, and not timed.
void flow_opencv(benchmark::State& state, const Scene& scene) {
  std::array<std::vector<cv::Mat>, 2> levels;
  for (int i = 0; i < 2; ++i) cv::buildOpticalFlowPyramid(scene.images[i], levels[i], kFlowWindow, kFlowTop);
  std::vector<cv::Point2f> firsts;
  std::vector<cv::Point2f> guesses;
  for (const Track& track : scene.tracks) {
    firsts.push_back(to_cv(track.first));
    guesses.push_back(to_cv(track.second + kFlowError));
  }
  std::vector<cv::Point2f> seconds;
  std::vector<std::uint8_t> followed;
  while (state.KeepRunning()) {
    seconds = guesses;
    cv::calcOpticalFlowPyrLK(levels[0], levels[1], firsts, seconds, followed, cv::noArray(), kFlowWindow,
                             kFlowTop, {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 8, 0.14},
                             cv::OPTFLOW_USE_INITIAL_FLOW);
  }
  Found found(seconds.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (followed[i] != 0) found[i] = Vec2f(seconds[i].x, seconds[i].y);
  }
  report(state, scene, found);
}

void align(benchmark::State& state, const Scene& scene) {
  time_tracks(state, scene, [&](const Track& track) {
    const auto found = align_patch(track.patch, scene.pyramids[1], {track.guess, track.warp});
    return found ? std::optional(found->placement.pixel) : std::nullopt;
  });
}

// An affine warp of the same patch, in a crop, since it differentiates all of the image that it is given.
void align_opencv(benchmark::State& state, const Scene& scene) {
  constexpr int kCrop = 28;
  time_tracks(state, scene, [&](const Track& track) -> std::optional<Vec2f> {
    const Vec2f origin = (track.guess.array() - 0.5F * kCrop).round();
    const cv::Mat crop = scene.images[1](cv::Rect(to_cv(origin), cv::Size(kCrop, kCrop)));
    const cv::Mat patch =
        cv::Mat(track.patch.pixels, false).rowRange(0, Patch::kSide * Patch::kSide).reshape(1, Patch::kSide);
    Eigen::Matrix<float, 2, 3, Eigen::RowMajor> warp;
    warp << track.warp, track.guess - origin - track.warp * track.patch.point();
    try {
      cv::findTransformECC(patch, crop, cv::Mat(2, 3, CV_32F, warp.data()), cv::MOTION_AFFINE,
                           {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 10, 1e-3}, cv::noArray(), 1);
    } catch (const cv::Exception&) {
      return std::nullopt;
    }
    return origin + warp.leftCols<2>() * track.patch.point() + warp.col(2);
  });
}

// Along a row, at half resolution.
void search(benchmark::State& state, const Scene& scene) {
  std::array<Vec2f, kCandidates> candidates;
  time_tracks(state, scene, [&](const Track& track) {
    const float start = 2 * std::round(track.second.x() / 2) - kCandidates;
    for (int i = 0; i < kCandidates; ++i) candidates[i] = Vec2f(start + 2.0 * i, track.second.y());
    return search_patch(track.patch, track.warp, scene.pyramids[1], candidates);
  });
}

void search_opencv(benchmark::State& state, const Scene& scene) {
  std::array<cv::Mat, 2> halves;
  for (int i = 0; i < 2; ++i) cv::pyrDown(scene.images[i], halves[i]);
  cv::Mat wanted;
  cv::Mat strip;
  cv::Mat scores;
  time_tracks(state, scene, [&](const Track& track) {
    const float start = 2 * std::round(track.second.x() / 2) - kCandidates;
    cv::getRectSubPix(halves[0], {8, 8}, to_cv(track.first / 2), wanted);
    cv::getRectSubPix(halves[1], {kCandidates + 7, 8},
                      to_cv(Vec2f(start + kCandidates - 1, track.second.y()) / 2), strip);
    cv::matchTemplate(strip, wanted, scores, cv::TM_CCOEFF_NORMED);
    cv::Point best;
    cv::minMaxLoc(scores, nullptr, nullptr, nullptr, &best);
    return Vec2f(start + 2.0 * best.x, track.second.y());
  });
}

std::vector<Vec2> noisy_pixels(const Scene& scene) {
  cv::RNG random(1);
  std::vector<Vec2> pixels;
  pixels.reserve(scene.tracks.size());
  for (const Track& track : scene.tracks) {
    pixels.emplace_back(track.second.cast<double>() + Vec2{random.gaussian(0.5), random.gaussian(0.5)});
  }
  return pixels;
}

SE3 pose_guess(const Scene& scene) { return scene.first_from_second * SE3::rotY(0.005) * SE3::transZ(0.05); }

void report(benchmark::State& state, const Scene& scene, const SE3& first_from_second) {
  state.counters["error_mm"] =
      1e3 * (first_from_second.translation() - scene.first_from_second.translation()).norm();
}

void pose(benchmark::State& state, const Scene& scene) {
  std::vector<PoseConstraint> constraints;
  for (const Vec2& pixel : noisy_pixels(scene)) {
    const Vec3& position = scene.tracks[constraints.size()].position;
    const Ray ray{2 * scene.lens.project_jacobian(*scene.lens.unproject(pixel)).cast<float>()};
    constraints.push_back({0, ray, {Vec3::Zero(), position.normalized(), 1 / position.norm()}});
  }
  PoseFit fit;
  while (state.KeepRunning()) fit = fit_pose(constraints, std::array{SE3()}, pose_guess(scene), 10);
  report(state, scene, fit.world_from_rig);
}

// Plain least squares: it has no robust loss, and takes distances as exact.
void pose_opencv(benchmark::State& state, const Scene& scene) {
  std::vector<cv::Vec3d> positions;
  std::vector<cv::Vec2d> pixels;
  for (const Vec2& pixel : noisy_pixels(scene)) {
    positions.emplace_back(scene.tracks[pixels.size()].position.data());
    pixels.emplace_back(pixel.data());
  }
  const Intrinsics& lens = scene.lens.intrinsics();
  const cv::Matx33d camera(lens.fx, 0, lens.cx, 0, lens.fy, lens.cy, 0, 0, 1);
  const SE3 guess = pose_guess(scene).inverse();
  cv::Vec3d turn;
  cv::Vec3d shift;
  while (state.KeepRunning()) {
    turn = cv::Vec3d(guess.so3().log().data());
    shift = cv::Vec3d(guess.translation().data());
    cv::solvePnPRefineLM(positions, pixels, camera, cv::noArray(), turn, shift,
                         {cv::TermCriteria::COUNT | cv::TermCriteria::EPS, 20, 1e-4});
  }
  report(state, scene, SE3(SO3::exp(Vec3(turn.val)), Vec3(shift.val)).inverse());
}

using Kernel = void (*)(benchmark::State&, const Scene&);

// Target 0 is the best that the CPU has.
void add(const std::string& name, Kernel kernel, const Scene& scene, std::int64_t target = 0) {
  benchmark::RegisterBenchmark(name, [=, &scene](benchmark::State& state) {
    hwy::SetSupportedTargetsForTest(target);
    kernel(state, scene);
  })->Unit(benchmark::kMicrosecond);
}

void add_all(const Scene& scene) {
  const auto add_pair = [&](const std::string& name, Kernel ours, Kernel theirs) {
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      add(name + '/' + hwy::TargetName(target), ours, scene, target);
    }
    add(name + "/OpenCV", theirs, scene);
  };
  add_pair("pyramid", pyramid, pyramid_opencv);
  add_pair("corners", corners, corners_opencv);
  add_pair("flow", flow, flow_opencv);
  add_pair("align", align, align_opencv);
  add_pair("search", search, search_opencv);
  add("pose/AVX2_if_present", pose, scene);  // see optimize/hot.hpp
  add("pose/OpenCV", pose_opencv, scene);
}

}  // namespace
}  // namespace anyrig

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  cv::setNumThreads(1);
  const anyrig::Scene scene;
  anyrig::add_all(scene);
  benchmark::RunSpecifiedBenchmarks();
}
