#include "calibration/rig_tracker.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "calibration/pair_tracker.hpp"
#include "geometry/error.hpp"

namespace anyrig {
namespace {

constexpr int kQuickCorners = 160;
constexpr int kThoroughCorners = 1200;
constexpr double kMinOverlap = 0.1;
constexpr TimeNs kTogetherNs = 1'000'000;  // a rig that turns at 30 degrees a second moves 0.03 degrees

struct Edge {
  int first, second;
};

std::string name_of(const Edge& edge) {
  return "cameras " + std::to_string(edge.first) + " and " + std::to_string(edge.second);
}

SE3 second_from_first(const Rig& rig, const Edge& edge) {
  return rig[edge.second].rig_from_cam.inverse() * rig[edge.first].rig_from_cam;
}

CameraPair pair_of(const Rig& rig, const Edge& edge) {
  return {rig[edge.first].lens, rig[edge.second].lens, second_from_first(rig, edge)};
}

// Even a lorry's stereo pair is a few metres wide, and a phone's is 12 mm.
void check_metres(const Rig& rig, const Edge& edge, double max_m) {
  const double distance = second_from_first(rig, edge).translation().norm();
  if (distance <= max_m) return;
  throw Error("the calibration puts " + name_of(edge) + " " + std::to_string(std::lround(distance)) +
              " m apart, which looks like millimetres or centimetres: give its translations in metres (if "
              "the rig is that large, run with --fixed-calibration)");
}

// Reaches each camera by its most reliable chain of shared views (Dijkstra). A camera that no chain from
// camera 0 reaches starts a chain of its own.
std::vector<Edge> chain_cameras(const Rig& rig) {
  constexpr double kUnreached = 1e9;
  struct Route {
    Edge last;
    double cost = kUnreached;
  };
  std::vector<Route> open(rig.size());
  for (int camera = 0; camera < std::ssize(rig); ++camera) open[camera].last = {camera, camera};
  std::vector<Edge> edges;
  while (!open.empty()) {
    const auto cheapest = std::ranges::min_element(open, {}, &Route::cost);
    const Route reached = cheapest->cost < kUnreached ? *cheapest : Route{cheapest->last, 0};
    open.erase(cheapest);
    if (reached.cost > 0) edges.push_back(reached.last);
    for (Route& route : open) {
      const Edge edge{reached.last.second, route.last.second};
      const double overlap = pair_of(rig, edge).overlap();
      if (overlap >= kMinOverlap && reached.cost + 1 / overlap < route.cost)
        route = {edge, reached.cost + 1 / overlap};
    }
  }
  return edges;
}

Vec3 turn_between(const Camera& given, const Camera& turned) {
  return (turned.rig_from_cam.so3().inverse() * given.rig_from_cam.so3()).log();
}

}  // namespace

struct RigTracker::Link {
  Edge edge;
  PairTracker tracker;
};

RigTracker::RigTracker(Rig given, Effort effort, bool follow_flex)
    : given_(std::move(given)),
      tracked_(given_),
      to_apply_(given_),
      to_keep_(given_),
      estimates_(given_.size()) {
  for (int camera = 1; camera < std::ssize(given_); ++camera) check_metres(given_, {0, camera}, 40);
  for (const Edge& edge : chain_cameras(given_)) {
    check_metres(given_, edge, 10);
    links_.push_back(
        {edge,
         {pair_of(given_, edge), effort == Effort::kQuick ? kQuickCorners : kThoroughCorners, follow_flex}});
  }
  if (!estimates_.empty()) estimates_[0].state = MountState::kOk;
  update({});
}

RigTracker::RigTracker(RigTracker&&) noexcept = default;
RigTracker& RigTracker::operator=(RigTracker&&) noexcept = default;
RigTracker::~RigTracker() = default;

bool RigTracker::uses(int camera) const {
  return std::ranges::any_of(
      links_, [&](const Link& link) { return link.edge.first == camera || link.edge.second == camera; });
}

void RigTracker::update(std::span<const View> views) {
  for (Link& link : links_) {
    const Edge& edge = link.edge;
    PairTracker& tracker = link.tracker;
    const auto first = std::ranges::find(views, edge.first, &View::camera);
    const auto second = std::ranges::find(views, edge.second, &View::camera);
    if (first != views.end() && second != views.end() &&
        std::abs(first->time_ns - second->time_ns) <= kTogetherNs) {
      tracker.update(first->time_ns, {*first->image, *second->image});
    } else {
      tracker.skip();
    }
    if (tracker.is_reversed()) {
      throw Error(name_of(edge) +
                  " see the scene as if each stood on the other's side: either inputs are swapped (give them "
                  "in the calibration's order) or an extrinsic is inverted (T_cn_cnm1 takes points from the "
                  "previous camera's frame into this one's, so a camera to the right has a negative x)");
    }

    const auto place = [&](Rig& rig, const SE3& second_from_first) {
      rig[edge.second].rig_from_cam = rig[edge.first].rig_from_cam * second_from_first.inverse();
      return turn_between(given_[edge.second], rig[edge.second]);
    };
    const MountEstimate& parent = estimates_[edge.first];
    MountEstimate& estimate = estimates_[edge.second] = tracker.estimate();
    estimate.rotation = place(tracked_, tracker.second_from_first().tracked);
    if (!estimate.correction_to_apply.isZero(0) || !parent.correction_to_apply.isZero(0)) {
      estimate.correction_to_apply = place(to_apply_, tracker.second_from_first().to_apply);
      place(to_keep_, tracker.second_from_first().to_keep);
    } else {
      to_apply_[edge.second] = to_keep_[edge.second] = given_[edge.second];  // to the last bit
    }
    const Mat3 rotation = second_from_first(given_, edge).rotationMatrix();
    estimate.covariance += rotation * parent.covariance * rotation.transpose();
  }
}

}  // namespace anyrig
