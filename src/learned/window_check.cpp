#include "learned/window_check.hpp"

#include <algorithm>
#include <cmath>

#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

SE3 submap_from_cam(const std::pair<const Keyframe*, const View*>& view) {
  return view.first->odom_from_rig * view.first->rig_from_view(*view.second);
}

// The known and the predicted inverse distances of a side's landmarks.
struct Distances {
  std::vector<double> known;
  std::vector<double> log_ratios;

  explicit Distances(const WindowSide& side) {
    for (std::size_t i = 0; i < side.views.size(); ++i) {
      const View& view = *side.views[i].second;
      const Vec3 centre = submap_from_cam(side.views[i]).translation();
      for (const Observation& observation : view.observations) {
        const Landmark& landmark = *side.submap->find(observation.landmark);
        const auto bearing = side.submap->rig[view.camera].lens.unproject(observation.pixel.cast<double>());
        const float predicted =
            bearing && landmark.has_distance(0.2) ? side.pictures[i].inverse_range(*bearing) : 0;
        if (predicted == 0) continue;
        known.push_back(landmark.point.inverse_distance_from(centre));
        log_ratios.push_back(std::log(predicted / known.back()));
      }
    }
  }
};

struct SideFit {
  Similarity submap_from_window;
  double scene = 0;  // the typical distance of its landmarks
};

std::optional<SideFit> fit(const WindowSide& side) {
  constexpr double kMaxDepthError = 0.15;
  constexpr double kMotionShare = 0.2;  // that the network may be off by
  constexpr double kSlack = 0.02;       // in radians, and in distances to the scene
  if (side.views.size() < 2) return std::nullopt;
  Distances distances(side);
  if (std::ssize(distances.known) < kMinInliers) return std::nullopt;
  const double log_scale = median(distances.log_ratios);
  for (double& ratio : distances.log_ratios) ratio = std::abs(ratio - log_scale);
  if (!(median(distances.log_ratios) < kMaxDepthError)) return std::nullopt;

  std::vector<PoseMatch> matches;
  matches.reserve(side.views.size());
  for (std::size_t i = 0; i < side.views.size(); ++i)
    matches.push_back({submap_from_cam(side.views[i]), side.pictures[i].window_from_cam});
  SideFit result{fit_window(matches, std::exp(log_scale)), 1 / median(distances.known)};
  for (const PoseMatch& match : std::span(matches).subspan(1)) {
    const SE3 known = matches.front().target_from_cam.inverse() * match.target_from_cam;
    const SE3 predicted = Similarity{SE3(), result.submap_from_window.scale} *
                          (matches.front().window_from_cam.inverse() * match.window_from_cam);
    const SE3 error = known.inverse() * predicted;
    if (!(error.so3().log().norm() < kSlack + kMotionShare * known.so3().log().norm() &&
          error.translation().norm() < kSlack * result.scene + kMotionShare * known.translation().norm()))
      return std::nullopt;
  }
  return result;
}

}  // namespace

WindowSide side_of(const Submap& submap, int camera, std::size_t count) {
  WindowSide side{&submap};
  for (const Keyframe& keyframe : submap.keyframes) {
    const auto view = std::ranges::find(keyframe.views, camera, &View::camera);
    if (view != keyframe.views.end() && !view->picture.empty() && !keyframe.provisional &&
        side.views.size() < count)
      side.views.emplace_back(&keyframe, &*view);
  }
  std::ranges::sort(side.views, {}, [](const auto& view) { return view.first->time_ns; });
  return side;
}

std::optional<Similarity> fit_side(const WindowSide& side) {
  const std::optional<SideFit> found = fit(side);
  return found ? std::optional(found->submap_from_window) : std::nullopt;
}

std::variant<Loop, RejectionReason> join_sides(const WindowSide& old, const WindowSide& current) {
  constexpr double kMaxLogScale = 0.15;
  const std::optional<SideFit> old_fit = fit(old);
  const std::optional<SideFit> new_fit = fit(current);
  if (!old_fit || !new_fit) return RejectionReason::kMotionDisagrees;
  const Keyframe& first = old.submap->keyframes.front();
  const Keyframe& newest = current.submap->keyframes.back();
  Loop loop{first.id, newest.id,
            Similarity{first.odom_from_rig.inverse()} * old_fit->submap_from_window *
                new_fit->submap_from_window.inverse() * Similarity{newest.odom_from_rig}};
  if (first.scale_sigma == 0 && newest.scale_sigma == 0) {
    if (std::abs(std::log(loop.old_from_new.scale)) > kMaxLogScale) return RejectionReason::kScalesDisagree;
    loop.old_from_new.scale = 1;
  }
  // What networks reach across a wide baseline.
  const double baseline = loop.old_from_new.rigid.translation().norm() / loop.old_from_new.scale;
  const Vec7 sigmas =
      (Vec7() << Vec3::Constant(0.01 * new_fit->scene + 0.05 * baseline), Vec3::Constant(0.01), 0.05)
          .finished();
  loop.information = sigmas.cwiseAbs2().cwiseInverse().asDiagonal();
  return loop;
}

std::variant<Loop, RejectionReason> check_window(const WindowSide& old, const WindowSide& current) {
  constexpr int kMinAgreeing = 2;
  auto answer = join_sides(old, current);
  if (!std::holds_alternative<Loop>(answer)) return answer;
  int agreeing = 0;
  for (const PosedPicture& recent : current.pictures) {
    const auto agrees = [&](const PosedPicture& earlier) {
      return compare_pictures(recent, earlier) == Support::kAgrees;
    };
    if (std::ranges::any_of(old.pictures, agrees) && ++agreeing == kMinAgreeing) return answer;
  }
  return RejectionReason::kPicturesDisagree;
}

}  // namespace anyrig
