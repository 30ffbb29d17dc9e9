// Descriptors, matching and place recognition on a simulated street, beside OpenCV's ORB on one thread.
#include <numeric>
#include <random>

#include <benchmark/benchmark.h>
#include <opencv2/features2d.hpp>

#include "atlas/place_index.hpp"
#include "sim/simulation.hpp"
#include "vision/descriptor.hpp"

namespace anyrig {
namespace {

constexpr int kPoints = 500;

struct Frame {
  cv::Mat image;
  Pyramid pyramid;
  std::vector<Corner> corners;
  std::vector<Vec2f> pixels;
  PlaceDescriptor place;
};

const std::vector<Frame>& street() {
  static const std::vector<Frame> kFrames = [] {
    sim::Simulation simulation({.rig = sim::named_rig("mono"), .path = sim::drive_path(300), .fps = 1});
    std::vector<Frame> frames;
    while (const auto image = simulation.next()) {
      Frame& frame = frames.emplace_back();
      frame.image = image->pixels();
      frame.pyramid.build(frame.image);
      frame.corners = detect_corners(frame.pyramid, 1);
      for (int i = 0; i < kPoints; ++i) frame.pixels.push_back(frame.corners.at(i).pixel);
      frame.place = describe_place(frame.pyramid, 0, frame.corners);
    }
    cv::setNumThreads(1);
    return frames;
  }();
  return kFrames;
}

std::vector<Descriptor> descriptors_of(int first_frame, int frames) {
  std::vector<Descriptor> all;
  for (const Frame& frame : std::span(street()).subspan(first_frame, frames))
    std::ranges::copy(describe(frame.pyramid, 0, frame.pixels), std::back_inserter(all));
  return all;
}

void describe_500(benchmark::State& state) {
  const Frame& frame = street().front();
  for ([[maybe_unused]] auto step : state) benchmark::DoNotOptimize(describe(frame.pyramid, 0, frame.pixels));
}

// Includes ORB's blur of the whole image, but no search for orientations.
void describe_500_opencv(benchmark::State& state) {
  const Frame& frame = street().front();
  const auto orb = cv::ORB::create(kPoints, 1.2F, 1);
  std::vector<cv::KeyPoint> points;
  points.reserve(kPoints);
  for (const Vec2f& pixel : frame.pixels) points.emplace_back(pixel.x(), pixel.y(), 31, 0);
  cv::Mat descriptors;
  for ([[maybe_unused]] auto step : state) orb->compute(frame.image, points, descriptors);
}

void match_500_to_2500(benchmark::State& state) {
  const std::vector<Descriptor> queries = descriptors_of(0, 1);
  const std::vector<Descriptor> references = descriptors_of(1, 5);
  std::vector<int> groups(references.size());
  std::iota(groups.begin(), groups.end(), 0);
  for ([[maybe_unused]] auto step : state)
    benchmark::DoNotOptimize(match_descriptors(queries, references, groups));
}

void match_500_to_2500_opencv(benchmark::State& state) {
  std::vector<Descriptor> queries = descriptors_of(0, 1);
  std::vector<Descriptor> references = descriptors_of(1, 5);
  const auto as_rows = [](std::vector<Descriptor>& descriptors) {
    return cv::Mat(static_cast<int>(descriptors.size()), sizeof(Descriptor), CV_8U, descriptors.data());
  };
  const cv::BFMatcher matcher(cv::NORM_HAMMING);
  for ([[maybe_unused]] auto step : state) {
    std::vector<std::vector<cv::DMatch>> matches;
    matcher.knnMatch(as_rows(queries), as_rows(references), matches, 2);
  }
}

void describe_one_place(benchmark::State& state) {
  const Frame& frame = street().front();
  for ([[maybe_unused]] auto step : state)
    benchmark::DoNotOptimize(describe_place(frame.pyramid, 0, frame.corners));
}

// The entries are the street's features, shuffled and with an eighth of their bits flipped: uniformly random
// codes would spread over the inverted file more evenly than real ones.
void query_index(benchmark::State& state) {
  const std::vector<Frame>& frames = street();
  std::mt19937_64 random(1);
  const auto any_feature = [&] {
    std::uint64_t flips = ~0ULL;
    for (int halving = 0; halving < 3; ++halving) flips &= random();
    const auto features = frames[random() % frames.size()].place.used();
    return features[random() % features.size()] ^ flips;
  };
  PlaceIndex index;
  while (index.size() < state.range()) {
    PlaceDescriptor place;
    std::ranges::generate(place.features, any_feature);
    index.add(place);
  }
  std::size_t next = 0;
  for ([[maybe_unused]] auto step : state)
    benchmark::DoNotOptimize(index.query(frames[next++ % frames.size()].place, 3, index.size()));
}

BENCHMARK(describe_500)->Unit(benchmark::kMillisecond);
BENCHMARK(describe_500_opencv)->Unit(benchmark::kMillisecond);
BENCHMARK(match_500_to_2500)->Unit(benchmark::kMillisecond);
BENCHMARK(match_500_to_2500_opencv)->Unit(benchmark::kMillisecond);
BENCHMARK(describe_one_place)->Unit(benchmark::kMillisecond);
BENCHMARK(query_index)->Arg(1000)->Arg(100'000)->Iterations(300)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace anyrig

BENCHMARK_MAIN();
