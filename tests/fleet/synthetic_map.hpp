#pragma once

#include <random>

#include "map/records.hpp"

namespace anyrig::fleet {

// The records of a robot that drives straight through random landmarks: a start, submaps and a solution.
inline std::vector<Record> synthetic_map(unsigned seed, int submap_count, int landmark_count = 60) {
  constexpr int kKeyframes = 3;
  std::mt19937_64 random(seed);
  const auto uniform = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const Lens lens(Intrinsics{LensModel::kPinhole, 640, 480, 400, 400, 320, 240});
  const Rig rig{{lens, SE3()}};
  std::vector<Record> records{RunStart{.rig = rig, .source = {{"/home/somebody/drive"}}}};
  Solution solution{.runs = {{rig}}};
  for (int index = 0; index < submap_count; ++index) {
    Submap submap{rig, 0, ScaleSource::kDepth};
    const Vec3 start(0, 0, index * kKeyframes * 0.5);
    for (int i = 0; i < landmark_count; ++i) {
      Landmark& landmark = submap.landmarks.emplace_back();
      landmark.id = index * landmark_count + i;
      landmark.point = {start, Vec3(uniform(-0.5, 0.5), uniform(-0.4, 0.4), 1).normalized(),
                        uniform(0.05, 0.2)};
      landmark.inverse_distance_sigma = uniform(1e-3, 1e-2);
      landmark.rgb = {static_cast<std::uint8_t>(random()), 0, 255};
      landmark.appearance.direction_from_patch << 0.0025F, 0, 0, 0.0025F, 1e-4F, 0;
      landmark.appearance.patch.offset = Vec2f(0.3F, -0.2F);
      const double corner = uniform(5, 10);
      for (int p = 0; p < Patch::kSide * Patch::kSide; ++p) {
        const bool inside = p % Patch::kSide > corner && p > Patch::kSide * corner;
        landmark.appearance.patch.pixels[p] = static_cast<std::uint8_t>((inside ? 200 : 40) + uniform(0, 8));
      }
    }
    for (int step = 0; step < kKeyframes; ++step) {
      Keyframe& keyframe = submap.keyframes.emplace_back();
      keyframe.id = index * kKeyframes + step;
      keyframe.time_ns = keyframe.id * 200'000'000LL;
      keyframe.scale_sigma = 0;
      keyframe.odom_from_rig = SE3::trans(start + Vec3(uniform(-0.01, 0.01), 0, 0.5 * step));
      View& view = keyframe.views.emplace_back(View{0, keyframe.time_ns});
      for (const Landmark& landmark : submap.landmarks) {
        const Mat2f covariance{{0.04F, 0.01F}, {0.01F, static_cast<float>(uniform(0.02, 0.5))}};
        view.observations.emplace_back(landmark.id, *keyframe.eye(view, rig).pixel_of(landmark.point),
                                       covariance);
        view.observations.back().inverse_range_per_m =
            static_cast<float>(landmark.point.inverse_distance_from(keyframe.odom_from_rig.translation()));
        view.descriptors.push_back({random(), random(), random(), random()});
      }
      submap.frames.push_back({keyframe.id, SE3::transZ(0.25), keyframe});
      submap.frames.back().frame.views[0].descriptors.clear();
      std::ranges::generate(view.place.emplace().features, std::ref(random));
      view.picture = "a picture";
      solution.poses.push_back({keyframe.id, {keyframe.odom_from_rig}});
    }
    records.emplace_back(std::move(submap));
  }
  records.emplace_back(std::move(solution));
  return records;
}

}  // namespace anyrig::fleet
