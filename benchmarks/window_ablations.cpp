// What each of CAL²M's steps is worth on a long loop, with a stand-in for the network that spoils the truth.
// Usage: window_ablations [LENGTH_M [SEEDS [IMAGE_SIZE]]]; with no seeds, it measures the time and memory
// that the pipeline takes around the network.

#include <cstdio>
#include <string>

#include <malloc.h>

#include "pipeline/window_trial.hpp"

namespace anyrig {
namespace {

struct Variant {
  const char* name;
  WindowOptions window;
  bool loops = true;
  bool refine = false;
  bool calibrated = true;
};

void measure(const KnownFootage& footage, const Variant& variant, int seeds) {
  std::printf("%-36s", variant.name);
  for (int seed = 1; seed <= seeds; ++seed) {
    SlamOptions options{.odometry_only = !variant.loops};
    use_window_odometry(std::make_shared<StandIn>(footage, Faults{.seed = seed}), variant.window, options);
    if (!variant.calibrated) options.trust = CalibrationTrust::kGuessed;
    const Trial trial(footage, variant.calibrated ? footage.rig : footage.placeholder(), options,
                      variant.refine);
    const double per_cent = 100 / trial.error.length_m;
    std::printf(
        " | %5.2f %5.2f %5.1f %5.1f", per_cent * trial.error.ate_m,
        per_cent * std::ranges::max(trial.error.errors_m),
        100.0 * static_cast<double>(trial.pieces.at(0).size()) / static_cast<double>(footage.truth.size()),
        100 * (trial.final_rig[0].lens.focal_px() / footage.rig[0].lens.focal_px() - 1));
  }
  std::printf("\n");
}

// Counts its own time, and plays the footage to and fro.
class TimedStandIn : public StandIn {
 public:
  explicit TimedStandIn(const KnownFootage& footage)
      : StandIn(footage, {}), end_ns_(footage.truth.back().time_ns) {}

  TimeNs folded(TimeNs time_ns) const { return end_ns_ - std::abs(time_ns % (2 * end_ns_) - end_ns_); }

  Encoding encode(const Input& input) override {
    const StageTimer timer(own_s);
    return StandIn::encode({input.camera, folded(input.time_ns), input.bgr});
  }
  std::vector<Output> advance(std::span<const Encoding> views, int overlap) override {
    const StageTimer timer(own_s);
    return StandIn::advance(views, overlap);
  }

  double own_s = 0;

 private:
  TimeNs end_ns_;
};

void measure_time(const KnownFootage& footage) {
  const auto network = std::make_shared<TimedStandIn>(footage);
  SlamOptions options;
  use_window_odometry(network, {}, options);
  double total_s = 0;
  const int keyframes = [&] {
    const StageTimer timer(total_s);
    return Trial(footage, {footage.rig[0]}, options, /*refine=*/true).keyframes;
  }();
  std::printf("%zu frames, %d keyframes, %.1f ms a keyframe outside the network\n", footage.truth.size(),
              keyframes, 1000 * (total_s - network->own_s) / keyframes);
}

// Of the odometry alone, whose submaps are thrown away.
void measure_memory(const KnownFootage& footage) {
  constexpr int kFrames = 10'000;
  constexpr int kFramesPerLine = 2000;
  const auto network = std::make_shared<TimedStandIn>(footage);
  SlamOptions options;
  use_window_odometry(network, {}, options);
  const auto in_use = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  const double before = in_use();
  const auto odometry = options.odometry({footage.rig[0]}, {.annotators = options.annotators});
  double peak = 0;
  for (int frame = 0; frame < kFrames; ++frame) {
    const TimeNs time_ns = frame * footage.truth[1].time_ns;
    odometry->add(
        {0, time_ns,
         std::ranges::lower_bound(footage.images, network->folded(time_ns), {}, &Image::time_ns)->pixels});
    odometry->take_submaps();
    if (frame % 10 == 0) peak = std::max(peak, in_use() - before);
    if ((frame + 1) % kFramesPerLine == 0)
      std::printf("up to frame %d: at most %.1f MB\n", frame + 1, std::exchange(peak, 0) / 1e6);
  }
}

}  // namespace
}  // namespace anyrig

int main(int argc, char** argv) {
  using namespace anyrig;
  cv::setNumThreads(1);  // as the command does
  const int seeds = argc > 2 ? std::stoi(argv[2]) : 3;
  const KnownFootage footage(assisted_drive(sim::loop_path(argc > 1 ? std::stod(argv[1]) : 3000, 5),
                                            argc > 3 ? std::stod(argv[3]) : 0.3));
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  if (seeds == 0) {
    measure_time(footage);
    measure_memory(footage);
    return 0;
  }
  std::printf("For each seed, in per cent: ATE and largest error of the length, frames posed, focal error\n");
  for (const Variant& variant :
       std::initializer_list<Variant>{{"all steps"},
                                      {"and refinement", {}, true, true},
                                      {"no loops", {}, false},
                                      {"no scale rectification", {.rectifies_scale = false}},
                                      {"no pose correction", {.corrects_poses = false}},
                                      {"uncalibrated", {}, true, false, false},
                                      {"uncalibrated, and refinement", {}, true, true, false}})
    measure(footage, variant, seeds);
}
