#include "atlas/refinement.hpp"

#include <algorithm>
#include <cmath>

#include "atlas/calibration_freedom.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

// A wide loss first, so that the ends of a loop are not taken for outliers.
constexpr BundleOptions kRoughly{.max_steps = 3, .loss = {8}};
constexpr BundleOptions kFinely{.max_steps = 6, .min_gain = 1e-3, .loss = {2.5}};
// A guessed calibration starts further off, and its errors hardly show in the cost. So it is with the
// bends of robots that have only just met.
constexpr BundleOptions kPatiently{.max_steps = 20, .min_gain = 1e-4, .loss = {2.5}};
constexpr double kLinkSigma = 1;  // in distances to the scene

using Cameras = std::vector<Bundle::Camera>;

// The whole map as one bundle. Pose i is node i.
class MapBundle {
 public:
  MapBundle(const Map& map, std::span<const std::pair<LandmarkId, LandmarkId>> same_landmarks,
            std::span<const Cameras> cameras_of_open_runs)
      : map_(map), points_of_(map.landmarks.size(), -1) {
    for (const auto& [kept, dropped] : same_landmarks) {
      if (map.find(kept) != nullptr) fused_.emplace(dropped, kept);
    }
    for (const Cameras& cameras : cameras_of_open_runs) {
      open_runs_.push_back({static_cast<int>(bundle_.cameras.size()),
                            size_of_rig(map.first_open_run + static_cast<int>(open_runs_.size()))});
      std::ranges::copy(cameras, std::back_inserter(bundle_.cameras));
    }
    std::size_t observation_count = 0;
    for (const Node& node : map.nodes) {
      for (const View& view : node.keyframe.views) observation_count += view.observations.size();
    }
    bundle_.measurements.reserve(observation_count);
    bundle_.points.reserve(map.landmarks.size());
    for (int node = 0; node < std::ssize(map.nodes); ++node) {
      bundle_.poses.push_back({map.world_from(node).rigid, map.group_of(node) == node || !map.is_open(node)});
    }
    // Earlier runs come last: they only hold the points that the open ones see.
    for (const bool earlier : {false, true}) {
      for (int node = 0; node < std::ssize(map.nodes); ++node) {
        if (map.is_open(node) != earlier) add_node(node, /*adds_points=*/!earlier);
      }
    }
    add_links();
    add_learned_links();
    choose_unit();
  }

  Solution solve() {
    adjust(bundle_, kRoughly);
    const bool is_hard = map_.is_merged || map_.runs.back().trust == CalibrationTrust::kGuessed;
    adjust(bundle_, is_hard ? kPatiently : kFinely);
    const bool resized =
        bundle_.unit.is_free() &&
        bundle_.units_per_m() > std::min(2 * bundle_.unit.sigma[0], 0.5 * bundle_.prior_units_per_m);
    const double respacing = spacing_correction();
    const Similarity metres_from_units{SE3(),
                                       respacing * zoom_correction() / (resized ? bundle_.units_per_m() : 1)};
    Solution solution;
    for (int run = map_.first_open_run; run <= map_.newest_run(); ++run) {
      Solution::Run& solved = solution.runs.emplace_back(calibration_of(run, respacing));
      if (resized) solved.scale_sigma = bundle_.unit.sigma[0] / bundle_.units_per_m();
    }
    for (int node = 0; node < std::ssize(map_.nodes); ++node) {
      const Similarity pose{bundle_.poses[node].world_from_rig, scale_of_node(node)};
      solution.poses.push_back({map_.nodes[node].keyframe.id, metres_from_units * pose});
    }
    bundle_.measurements = {};
    for (std::size_t i = 0; i < points_of_.size(); ++i) {
      if (points_of_[i] < 0) continue;
      const Bundle::Point& point = bundle_.points[points_of_[i]];
      // Rounding can make a degenerate point's variance negative, and a stored NaN would spoil the whole map.
      if (std::isnan(point.inverse_distance_sigma)) continue;
      solution.points.push_back(
          {map_.landmarks[i].id,
           metres_from_units * PointEstimate{point.point, point.inverse_distance_sigma}});
    }
    return solution;
  }

 private:
  struct OpenRun {
    int first_camera = 0;  // in the bundle
    double rig_size = 1;   // the factor on its mounts
  };
  const OpenRun& open_run(int run) const { return open_runs_[run - map_.first_open_run]; }

  // A rig whose unit is its own spacing has a size in a merged world, which the graph has found roughly.
  bool is_resized(int run) const { return map_.is_merged && map_.runs[run].unit_is_spacing; }
  double size_of_rig(int run) const {
    if (!is_resized(run) || map_.runs[run].solved.scale_sigma) return 1;
    std::vector<double> sizes;
    for (int node = 0; node < std::ssize(map_.nodes); ++node) {
      if (map_.nodes[node].run == run)
        sizes.push_back(map_.world_from(node).scale * map_.nodes[node].keyframe.units_per_m);
    }
    return sizes.empty() ? 1 : median(std::move(sizes));
  }

  Solution::Run calibration_of(int run, double respacing) const {
    Solution::Run solved{.refined = true};
    const auto& [first_camera, rig_size] = open_run(run);
    for (int i = 0; i < std::ssize(map_.runs[run].rig); ++i) {
      const Bundle::Camera& camera = bundle_.cameras[first_camera + i];
      const SE3 old_mount = map_.runs[run].rig[i].rig_from_cam;
      const SE3 mount =
          Similarity{SE3(), respacing} * camera.adjusted_mount(Similarity{SE3(), rig_size} * old_mount);
      solved.rig.push_back({camera.adjusted_lens(), mount});
      solved.cameras.push_back({camera.mount.is_free() ? old_mount.inverse() * mount : SE3(),
                                camera.internal.change[5], kCalibrationOverconfidence * camera.internal.sigma,
                                kCalibrationOverconfidence * camera.mount.sigma});
      if (double& zoom_sigma = solved.cameras.back().internal_sigma[0]; zoom_sigma > 0)
        zoom_sigma = std::hypot(zoom_sigma, focal_bias(map_, run, i));
    }
    if (is_resized(run))
      solved.scale_sigma = solved.cameras.back().mount_sigma.head<3>().norm() /
                           solved.rig.back().rig_from_cam.translation().norm();
    return solved;
  }

  // A third robot's landmark may be fused with a second's, and that with the first's.
  int fused_landmark(LandmarkId id) const {
    auto twin = fused_.find(id);
    int landmark = map_.landmark_indices.at(twin == fused_.end() ? id : twin->second);
    while (map_.is_merged && (twin = fused_.find(map_.landmarks[landmark].id)) != fused_.end()) {
      const int older = map_.landmark_indices.at(twin->second);
      if (older >= landmark) break;
      landmark = older;
    }
    return landmark;
  }

  void add_node(int index, bool adds_points) {
    const Node& node = map_.nodes[index];
    const bool revisit_withdrawn = node.revisit_edge && map_.graph.edges[*node.revisit_edge].withdrawn;
    for (const View& view : node.keyframe.views) {
      Bundle::View placed = node.keyframe.bundle_view(index, view);
      placed.velocity.head<3>() *= map_.world_from(index).scale;
      if (map_.is_open(index)) {
        placed.camera = open_run(node.run).first_camera + view.camera;
        placed.rig_from_cam.translation() *= open_run(node.run).rig_size;
      }
      const Lens& lens = map_.runs[node.run].rig[view.camera].lens;
      for (const Observation& observation : view.observations) {
        if (revisit_withdrawn && std::ranges::binary_search(node.borrowed, observation.landmark)) continue;
        const int landmark = fused_landmark(observation.landmark);
        if (map_.group_of(map_.landmarks[landmark].host) != node.group) continue;
        if (adds_points && points_of_[landmark] < 0) add_point(landmark);
        const auto ray = points_of_[landmark] < 0 ? std::nullopt : ray_of(observation, lens);
        if (ray)
          bundle_.measurements.push_back(
              {static_cast<int>(bundle_.views.size()), points_of_[landmark], *ray});
      }
      bundle_.views.push_back(placed);
    }
  }

  void add_point(int index) {
    const MapLandmark& landmark = map_.landmarks[index];
    const auto [point, sigma] = map_.in_world(landmark);
    points_of_[index] = static_cast<int>(bundle_.points.size());
    bundle_.points.push_back({point, nullptr, landmark.host});
    // A prior on every point would add up to a stiff hold on the whole map, so only those that need one get
    // one.
    const double typical =
        map_.nodes[landmark.host].typical_inverse_distance / map_.world_from(landmark.host).scale;
    if (sigma > 0.3 * typical)
      bundle_.points.back().prior = &priors_.emplace_back(distance_prior(point, 2 * typical));
  }

  // Faint ties between neighbours, which matter only where the images leave a pose or the scale open.
  void add_links() {
    for (const PoseGraph::Edge& edge : map_.graph.edges) {
      if (edge.is_loop || edge.second != edge.first + 1) continue;
      const Node& node = map_.nodes[edge.second];
      const double scene = map_.scene_size(edge.second);
      const double sigma = (node.keyframe.provisional ? 0.01 : kLinkSigma) * scene;
      const Vec6 weights = (Vec6() << Vec3::Constant(1 / (sigma * sigma)), Vec3::Ones()).finished();
      bundle_.links.push_back(
          {edge.first, edge.second,
           map_.world_from(edge.first).rigid.inverse() * map_.world_from(edge.second).rigid,
           weights.asDiagonal()});
    }
  }

  void add_learned_links() {
    for (const int index : map_.learned_edges) {
      const PoseGraph::Edge& edge = map_.graph.edges[index];
      if (edge.withdrawn) continue;
      const Vec6 own_per_world =
          (Vec6() << Vec3::Constant(1 / map_.world_from(edge.second).scale), Vec3::Ones()).finished();
      bundle_.links.push_back(
          {edge.first, edge.second,
           Similarity{SE3(), map_.world_from(edge.first).scale} * edge.first_from_second.rigid,
           own_per_world.asDiagonal() * edge.information.topLeftCorner<6, 6>() * own_per_world.asDiagonal()});
    }
  }

  // A rig without overlap gets the length of a metre from the whole map at once.
  void choose_unit() {
    std::vector<double> units;
    for (int index = 0; index < std::ssize(map_.nodes); ++index) {
      const Node& node = map_.nodes[index];
      if (node.keyframe.scale_sigma == 0 || !map_.is_open(index)) return;
      if (node.scale_source != ScaleSource::kUnobservable)
        units.push_back(map_.world_from(index).scale * node.keyframe.units_per_m);
    }
    if (units.empty()) return;
    bundle_.prior_units_per_m = median(std::move(units));
    bundle_.unit.prior_sigma[0] = std::max(1.0, bundle_.prior_units_per_m);
  }

  // The bundle holds camera 1 only along one axis, which lets its distance from camera 0 change a little.
  double spacing_correction() const {
    if (map_.is_merged || !is_scaled_by_spacing(map_, map_.newest_run())) return 1;
    const SE3& mount = map_.runs.back().rig[1].rig_from_cam;
    return mount.translation().norm() / bundle_.cameras[1].adjusted_mount(mount).translation().norm();
  }

  // A network took the scale from a spacing that it saw through the guessed lens, and no landmark measures it
  // again. Across the view, that spacing goes with the focal length.
  double zoom_correction() const {
    const Node& last = map_.nodes.back();
    if (map_.runs.size() > 1 || !last.keyframe.guided || last.scale_source != ScaleSource::kStereo ||
        !is_scaled_by_spacing(map_, 0))
      return 1;
    const Rig& rig = map_.runs[0].rig;
    const double zoom = bundle_.cameras[0].adjusted_lens().focal_px() / rig[0].lens.focal_px();
    return 1 / rig[1].rig_from_cam.translation().normalized().cwiseQuotient(Vec3(zoom, zoom, 1)).norm();
  }

  // Refinement changes the local scale where it is free, and frames between keyframes must follow.
  double scale_of_node(int node) const {
    const double scale = map_.world_from(node).scale;
    const int next = map_.nodes[node].next.value_or(node);
    if (map_.graph.nodes[node].scale_fixed || next == node) return scale;
    const double before =
        (map_.world_from(next).rigid.translation() - map_.world_from(node).rigid.translation()).norm();
    const double after =
        (bundle_.poses[next].world_from_rig.translation() - bundle_.poses[node].world_from_rig.translation())
            .norm();
    const double slack = 0.01 * scale / map_.nodes[node].typical_inverse_distance;
    return scale * (after + slack) / (before + slack);
  }

  const Map& map_;
  std::vector<OpenRun> open_runs_;
  std::unordered_map<LandmarkId, LandmarkId> fused_;
  std::vector<int> points_of_;  // each landmark
  std::deque<PointPrior> priors_;
  Bundle bundle_;
};

}  // namespace

Solution refine(const Map& map, std::span<const std::pair<LandmarkId, LandmarkId>> same_landmarks) {
  std::vector<Cameras> cameras;
  for (int run = map.first_open_run; run <= map.newest_run(); ++run)
    cameras.push_back(free_calibration(map, run));
  Solution solution = MapBundle(map, same_landmarks, cameras).solve();
  bool again = false;
  for (std::size_t run = 0; run < cameras.size(); ++run) {
    for (std::size_t i = 0; i < cameras[run].size(); ++i) {
      if (solution.runs[run].cameras[i].internal_sigma[0] < kMaxFocalSigma) continue;
      hold_focal(cameras[run][i]);
      again = true;
    }
  }
  if (again) solution = MapBundle(map, same_landmarks, cameras).solve();
  return solution;
}

}  // namespace anyrig
