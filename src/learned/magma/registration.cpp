#include "learned/magma/registration.hpp"

#include <opencv2/imgproc.hpp>

#include "atlas/match_near.hpp"
#include "geometry/statistics.hpp"
#include "learned/magma/fit.hpp"
#include "learned/magma/view.hpp"
#include "learned/window_check.hpp"
#include "learned/window_registration.hpp"

namespace anyrig {
namespace {

using Sight = MagmaNetwork::Sight;

constexpr std::size_t kMaxViewsPerSide = 6;
constexpr int kClaimsAlongSide = 28;
constexpr double kTolerance = 0.07;  // of the distance to the scene
constexpr double kLeastAgreeingShare = 0.25;
constexpr double kGuessErrorRad = 0.12;

std::vector<Vec3> landmarks_seen(const Submap& submap, const View& view, const SE3& submap_from_cam) {
  std::vector<Vec3> points;
  for (const Observation& observation : view.observations) {
    const Landmark& landmark = *submap.find(observation.landmark);
    if (landmark.has_distance(0.3)) points.push_back(submap_from_cam.inverse() * landmark.point.position());
  }
  return points;
}

// One camera's views on one side, in the frame and unit of their submap.
struct Half {
  WindowSide side;
  Intrinsics pinhole;
  std::vector<MagmaView> views;
  std::vector<SE3> submap_from_cams;
  std::vector<Sight> sights;  // with their points in their own frames

  Half(const Submap& submap, int camera, int image_side) : side{&submap} {
    const InputView square(submap.rig[camera].lens, {image_side, image_side});
    pinhole = square.pinhole();
    for (const auto& [keyframe, view] : side_of(submap, camera, kMaxViewsPerSide).views) {
      const cv::Mat pixels = picture_of(*view);
      if (pixels.empty()) continue;
      const SE3 pose = keyframe->odom_from_rig * keyframe->rig_from_view(*view);
      MagmaView shown(square, pixels, landmarks_seen(submap, *view, pose));
      if (!shown.is_usable()) continue;
      side.views.emplace_back(keyframe, view);
      views.push_back(std::move(shown));
      submap_from_cams.push_back(pose);
    }
  }

  void look(MagmaNetwork& network) {
    std::vector<cv::Mat> images(views.size());
    std::ranges::transform(views, images.begin(), &MagmaView::image);
    sights = network.look(images);
    for (std::size_t i = 0; i < views.size(); ++i) {
      const cv::Mat1f& seen = sights[i].depth;
      const int cells = network.map_side();
      sights[i].points =
          views[i].point_map(seen.empty() ? views[i].depth(cells) : views[i].depth_from(seen, cells));
    }
  }

  double scene() const {
    std::vector<double> distances;
    for (const MagmaView& view : views)
      for (const Vec3& point : view.points()) distances.push_back(point.norm());
    return median(std::move(distances));
  }

  PosedPicture picture(std::size_t view, const Similarity& window_from_submap) const {
    PosedPicture picture{pinhole, views[view].image(), window_from_submap * submap_from_cams[view]};
    cv::extractChannel(sights[view].points, picture.depth, 2);
    cv::resize(picture.depth * window_from_submap.scale, picture.depth, picture.bgr.size(), 0, 0,
               cv::INTER_NEAREST_EXACT);
    return picture;
  }
};

template <typename T>
std::span<const T> up_to(std::size_t count, const std::vector<T>& all, std::size_t first) {
  return std::span(all).subspan(first, std::min(count, all.size() - first));
}

// What the network made of two submaps.
class Hearing {
 public:
  Hearing(MagmaNetwork& network, const Submap& old, const Submap& current, std::pair<int, int> cameras)
      : old_(old, cameras.first, network.image_side()),
        new_(current, cameras.second, network.image_side()),
        claims_(new_.views.size()) {
    if (old_.views.empty() || new_.views.empty()) return;
    old_.look(network);
    new_.look(network);
    const auto count = static_cast<std::size_t>(network.max_views());
    for (std::size_t first = 0; first < old_.views.size(); first += count) ask(network, first, count);

    std::vector<PointClaim> all;
    for (const std::vector<PointClaim>& some : claims_) all.insert(all.end(), some.begin(), some.end());
    const bool in_metres =
        old.keyframes.front().scale_sigma == 0 && current.keyframes.back().scale_sigma == 0;
    old_from_current_ = fit(std::move(all), !in_metres);
  }

  std::optional<Similarity> old_from_newest() const {
    if (!old_from_current_) return std::nullopt;
    return *old_from_current_ * Similarity{new_.side.submap->keyframes.back().odom_from_rig};
  }

  // Each new view is placed by its own claims alone, so that their known motion can tell on the network.
  std::variant<Loop, RejectionReason> check() const {
    const Similarity resize{SE3(), old_from_current_.value_or(Similarity{}).scale};
    std::vector<PosedPicture> pictures;
    pictures.reserve(old_.views.size() + new_.views.size());
    for (std::size_t i = 0; i < old_.views.size(); ++i) pictures.push_back(old_.picture(i, {}));
    for (std::size_t i = 0; i < new_.views.size(); ++i) {
      std::vector<PointClaim> claims = claims_[i];
      for (PointClaim& claim : claims) claim.source = resize * claim.source;
      const std::optional<Similarity> alone = fit(std::move(claims), /*with_scale=*/false);
      if (!alone) return RejectionReason::kMotionDisagrees;
      pictures.push_back(new_.picture(i, *alone * resize));
    }
    return check_window({old_.side.submap, old_.side.views, std::span(pictures).first(old_.views.size())},
                        {new_.side.submap, new_.side.views, std::span(pictures).last(new_.views.size())});
  }

 private:
  // Places all new views among some of the old ones.
  void ask(MagmaNetwork& network, std::size_t first_old, std::size_t count) {
    const SE3& old_from_first = old_.submap_from_cams[first_old];
    std::vector<Sight> references;
    for (const Sight& sight : up_to(count, old_.sights, first_old)) {
      const SE3 first_from_cam =
          old_from_first.inverse() * old_.submap_from_cams[first_old + references.size()];
      references.push_back({sight.tokens, {}, first_from_cam * sight.points});
    }
    for (std::size_t view = 0; view < new_.views.size();) {
      for (const MagmaNetwork::Placed& placed : network.place(references, up_to(count, new_.sights, view)))
        note(view++, placed, old_from_first);
    }
  }

  void note(std::size_t view, const MagmaNetwork::Placed& placed, const SE3& old_from_placed) {
    const cv::Mat3f& own = new_.sights[view].points;
    const int stride = std::max(1, own.rows / kClaimsAlongSide);
    for (int y = stride / 2; y < own.rows; y += stride) {
      for (int x = stride / 2; x < own.cols; x += stride) {
        if (own(y, x)[2] <= 0) continue;
        claims_[view].push_back({new_.submap_from_cams[view] * to_point(own(y, x)),
                                 old_from_placed * to_point(placed.points(y, x)), placed.confidence(y, x)});
      }
    }
  }

  std::optional<Similarity> fit(std::vector<PointClaim> claims, bool with_scale) const {
    const std::optional<ClaimFit> found =
        fit_claims(std::move(claims), kTolerance * old_.scene(), with_scale);
    if (!found || found->agreeing_share < kLeastAgreeingShare) return std::nullopt;
    // Any points agree with one that has shrunk them to nothing.
    if (found->target_from_source.scale * new_.scene() < 0.2 * old_.scene()) return std::nullopt;
    return found->target_from_source;
  }

  Half old_, new_;
  std::vector<std::vector<PointClaim>>
      claims_;  // for each new view, from its submap's frame to the old one's
  std::optional<Similarity> old_from_current_;
};

}  // namespace

std::variant<Loop, RejectionReason> MagmaRegistration::relate(const Submap& old,
                                                              const Submap& current) const {
  const auto cameras = choose_cameras(old.keyframes.front(), current.keyframes.back());
  if (!cameras) return RejectionReason::kFewMatches;
  const Hearing hearing(*network_, old, current, *cameras);
  const std::optional<Similarity> guess = hearing.old_from_newest();
  if (!guess) return RejectionReason::kNoCommonPose;
  auto matched = match_near(old, current, *guess, kGuessErrorRad);
  return std::holds_alternative<Loop>(matched) ? matched : hearing.check();
}

std::optional<Similarity> MagmaRegistration::guess(const Submap& old, const Submap& current) const {
  const auto cameras = choose_cameras(old.keyframes.front(), current.keyframes.back());
  return cameras ? Hearing(*network_, old, current, *cameras).old_from_newest() : std::nullopt;
}

}  // namespace anyrig
