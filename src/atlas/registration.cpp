#include "atlas/registration.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "atlas/match_near.hpp"
#include "atlas/resection.hpp"

namespace anyrig {
namespace {

// Corners that were detected apart, at different distances, are not quite the same point.
constexpr double kMatchErrorPx = 1.2;
constexpr int kMinAgreeing = 20;

// The old half's descriptors, each with the index of its landmark.
struct References {
  std::vector<Descriptor> descriptors;
  std::vector<int> landmarks;

  explicit References(const Submap& old) {
    for (const Keyframe& keyframe : old.keyframes) {
      for (const View& view : keyframe.views) {
        for (std::size_t i = 0; i < view.descriptors.size(); ++i) {
          descriptors.push_back(view.descriptors[i]);
          landmarks.push_back(
              static_cast<int>(old.find(view.observations[i].landmark) - old.landmarks.data()));
        }
      }
    }
  }
};

struct Pairing {
  std::vector<Correspondence> correspondences;
  std::vector<LandmarkId> old_ids;

  void add(const Submap& current, int view, int index, const Landmark& old) {
    const Observation& observation = current.keyframes.back().views[view].observations[index];
    correspondences.push_back(
        {view, observation, {old.point, old.inverse_distance_sigma}, current.find(observation.landmark)});
    old_ids.push_back(old.id);
  }
};

Pairing match_by_look(const Submap& old, const References& references, const Submap& current) {
  Pairing pairing;
  const std::vector<View>& views = current.keyframes.back().views;
  for (int view = 0; view < std::ssize(views); ++view) {
    for (const Match& match :
         match_descriptors(views[view].descriptors, references.descriptors, references.landmarks)) {
      pairing.add(current, view, match.query, old.landmarks[references.landmarks[match.reference]]);
    }
  }
  return pairing;
}

// With a pose, a landmark need only be the most alike of the few that project nearby.
Pairing match_by_place(const Submap& old, const References& references, const Submap& current,
                       const Similarity& old_from_rig, double error_rad = 0) {
  constexpr int kMaxDistance = 64;
  Frame placed = current.keyframes.back();
  placed.move_to(old_from_rig);
  Pairing pairing;
  for (int index = 0; index < std::ssize(placed.views); ++index) {
    const View& view = placed.views[index];
    const Eye eye = placed.eye(view, current.rig);
    const auto radius_px =
        static_cast<float>(5 * kMatchErrorPx * pixel_size(*eye.lens) + error_rad * eye.lens->focal_px());
    std::vector<std::pair<Vec2f, int>> projected;  // by column
    for (int i = 0; i < std::ssize(references.landmarks) && !view.descriptors.empty(); ++i) {
      if (const auto pixel = eye.pixel_of(old.landmarks[references.landmarks[i]].point))
        projected.emplace_back(*pixel, i);
    }
    const auto column = [](const auto& entry) { return entry.first.x(); };
    std::ranges::stable_sort(projected, {}, column);
    for (int i = 0; i < std::ssize(view.descriptors); ++i) {
      const Vec2f& pixel = view.observations[i].pixel;
      std::pair best(kMaxDistance, -1);
      for (auto near = std::ranges::lower_bound(projected, pixel.x() - radius_px, {}, column);
           near != projected.end() && column(*near) < pixel.x() + radius_px; ++near) {
        if ((near->first - pixel).norm() > radius_px) continue;
        best = std::min(best, {hamming_distance(view.descriptors[i], references.descriptors[near->second]),
                               near->second});
      }
      if (best.second >= 0) pairing.add(current, index, i, old.landmarks[references.landmarks[best.second]]);
    }
  }
  return pairing;
}

// Both halves in one bundle, in the old frame. The old keyframes hold still and lend it their scale.
class JointWindow {
 public:
  JointWindow(const Submap& old, const Submap& current, const Loop& loop) {
    const Similarity old_from_odom =
        loop.old_from_new * Similarity{current.keyframes.back().odom_from_rig.inverse()};
    std::map<LandmarkId, int> old_twins, new_twins;
    for (const auto& [old_id, new_id] : loop.same_landmarks) {
      old_twins.emplace(new_id, static_cast<int>(old.find(old_id) - old.landmarks.data()));
      new_twins.emplace(
          old_id, static_cast<int>(old.landmarks.size() + (current.find(new_id) - current.landmarks.data())));
    }
    priors_.reserve(old.landmarks.size() + current.landmarks.size());
    add_half(old, {}, new_twins, /*fixed=*/true);
    add_half(current, old_from_odom, old_twins, /*fixed=*/false);
  }

  // Returns the newest keyframe's pose.
  SE3 solve() {
    adjust(bundle_, {.max_steps = 3});
    return bundle_.poses.back().world_from_rig;
  }

 private:
  void add_half(const Submap& half, const Similarity& old_from_half, const std::map<LandmarkId, int>& twins,
                bool fixed) {
    const int first_point = static_cast<int>(bundle_.points.size());
    for (const Landmark& landmark : half.landmarks) {
      const AnchoredPoint point = old_from_half * landmark.point;
      priors_.push_back(distance_prior(point, 3 * landmark.inverse_distance_sigma / old_from_half.scale));
      bundle_.points.push_back({point, &priors_.back()});
    }
    for (Frame frame : half.keyframes) {
      frame.transform(old_from_half);
      for (const View& view : frame.views) {
        const int index = static_cast<int>(bundle_.views.size());
        bundle_.views.push_back(frame.bundle_view(static_cast<int>(bundle_.poses.size()), view));
        bundle_.views.back().rig_from_cam.translation() *= frame.units_per_m;
        const Lens& lens = half.rig[view.camera].lens;
        const auto measure = [&](int point, const Observation& observation) {
          if (const auto ray = ray_of(observation, lens))
            bundle_.measurements.push_back({index, point, {ray->whitening}});
        };
        for (const Observation& observation : view.observations) {
          measure(first_point + static_cast<int>(half.find(observation.landmark) - half.landmarks.data()),
                  observation);
          // A pair's error is the same in every keyframe, so it is shared out among them.
          const double error_px =
              kMatchErrorPx * pixel_size(lens) * std::sqrt(2.0 * static_cast<double>(half.keyframes.size()));
          if (const auto twin = twins.find(observation.landmark); twin != twins.end())
            measure(twin->second, loosened(observation, error_px));
        }
      }
      bundle_.poses.push_back({frame.odom_from_rig, fixed});
    }
  }

  Bundle bundle_;
  std::vector<PointPrior> priors_;
};

// From matches of which many may be false.
std::variant<Loop, RejectionReason> settle(const Submap& old, const References& references,
                                           const Submap& current, const Pairing& alike) {
  const Keyframe& newest = current.keyframes.back();
  if (std::ssize(alike.old_ids) < kMinInliers) return RejectionReason::kFewMatches;
  const auto rough = resect(newest, current.rig, alike.correspondences, kMatchErrorPx);
  if (!rough) return RejectionReason::kNoCommonPose;

  const Pairing nearby = match_by_place(old, references, current, rough->old_from_rig);
  const auto fine = resect(newest, current.rig, nearby.correspondences, kMatchErrorPx);
  if (!fine || fine->inlier_count < kMinAgreeing) return RejectionReason::kFewLandmarksAgree;

  Loop loop{old.keyframes.front().id, newest.id, fine->old_from_rig, fine->information};
  if (newest.scale_sigma == 0 && old.keyframes.front().scale_sigma == 0) {
    if (fine->scale_measured && std::abs(std::log(loop.old_from_new.scale)) > 0.15)
      return RejectionReason::kScalesDisagree;
    loop.old_from_new.scale = 1;
  }
  for (std::size_t i = 0; i < nearby.old_ids.size(); ++i) {
    if (fine->inliers[i])
      loop.same_landmarks.emplace_back(nearby.old_ids[i], nearby.correspondences[i].observation.landmark);
  }
  loop.old_from_new.rigid = JointWindow(old, current, loop).solve();
  return loop;
}

}  // namespace

std::variant<Loop, RejectionReason> MatchingRegistration::relate(const Submap& old,
                                                                 const Submap& current) const {
  const References references(old);
  return settle(old, references, current, match_by_look(old, references, current));
}

std::variant<Loop, RejectionReason> match_near(const Submap& old, const Submap& current,
                                               const Similarity& old_from_new, double error_rad) {
  const References references(old);
  return settle(old, references, current, match_by_place(old, references, current, old_from_new, error_rad));
}

}  // namespace anyrig
