// Memory and frame time over fifty laps of one simulated room: room_laps NEW_MAP.db

#include <chrono>
#include <cstdio>
#include <exception>
#include <fstream>

#include <unistd.h>

#include "geometry/statistics.hpp"
#include "geometry/trajectory_error.hpp"
#include "pipeline/slam.hpp"
#include "sim/simulation.hpp"

namespace anyrig {
namespace {

constexpr int kLaps = 50;
constexpr int kFramesPerLap = 200;

double resident_mb() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

void report(const char* map_path) {
  Trajectory path = sim::room_path(13.0 * kLaps);
  std::erase_if(path, [](const TimedPose& pose) { return to_seconds(pose.time_ns) > 20.0 * kLaps; });
  sim::Simulation simulation({.world = sim::World::kRoom,
                              .rig = sim::named_rig("handheld", 0.5),
                              .path = path,
                              .seed = 7,
                              .noise_grey = 2});
  Slam slam(simulation.rig(), map_path);
  std::vector<double> times_ms;
  for (int lap = 1; std::optional<Image> image = simulation.next();) {
    image->pixels = [pixels = image->pixels()] { return pixels; };  // rendering is not to be timed
    const auto began = std::chrono::steady_clock::now();
    if (!slam.add(std::move(*image))) continue;
    times_ms.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count());
    if (times_ms.size() < kFramesPerLap) continue;
    std::printf("lap %2d: %5.1f MB, frame time median %.2f ms, 99th percentile %.2f ms\n", lap++,
                resident_mb(), median(times_ms), quantile(times_ms, 0.99));
    times_ms.clear();
  }
  const Results results = slam.finish();
  std::printf("%d keyframes kept, ATE %.4f m\n", results.keyframes,
              evaluate(associate(results.pieces.at(0), simulation.truth())).ate_m);
}

}  // namespace
}  // namespace anyrig

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: room_laps NEW_MAP.db");
  anyrig::report(argv[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
