#pragma once

#include <algorithm>
#include <map>

#include "geometry/sampler.hpp"
#include "optimize/pose_graph.hpp"

namespace anyrig {

struct DriveOptions {
  int node_count = 500;
  int streets = 3;   // each way
  double noise = 1;  // 1 is a centimetre and a milliradian per edge
  bool scale_drifts = false;
};

// A random drive through a grid of streets, with edges to three earlier neighbours and loops wherever it
// revisits a place. The nodes start at dead reckoning.
class Drive {
 public:
  Drive(int seed, const DriveOptions& options) : sampler(seed), options_(options) {
    constexpr int kStreetNodes = 20;
    constexpr double kStepM = 4;
    std::map<std::pair<int, int>, int> first_visit;
    Eigen::Vector2i place(0, 0);
    Eigen::Vector2i heading(1, 0);
    for (int i = 0; i < options.node_count; ++i, place += heading) {
      if (i % kStreetNodes == 0) heading = turn(heading, place / kStreetNodes);
      const SE3 on_road(SO3::rotZ(std::atan2(heading.y(), heading.x())),
                        kStepM * Vec3(place.x(), place.y(), 0));
      truth.push_back({on_road * sampler.pose(0.02, 0.2)});
      for (int back = std::min(i, 3); back > 0; --back) graph.edges.push_back(measure(i - back, i));
      const Similarity start =
          i == 0 ? truth[0] : graph.nodes.back().world_from_node * graph.edges.back().first_from_second;
      graph.nodes.push_back({.world_from_node = start, .scale_fixed = !options.scale_drifts});

      const int earlier = first_visit.try_emplace({place.x(), place.y()}, i).first->second;
      if (earlier != i && i % 3 == 0) add_loop(earlier, i, truth[earlier].inverse() * truth[i]);
    }
  }

  void add_loop(int first, int second, const Similarity& first_from_second) {
    graph.edges.push_back(with_noise(
        {.first = first, .second = second, .first_from_second = first_from_second, .is_loop = true}));
  }

  // Makes 30 % of the loops false. Each claims that two random places are one; some come in agreeing runs of
  // three.
  void add_false_loops() {
    const auto true_count = std::ranges::count_if(graph.edges, &PoseGraph::Edge::is_loop);
    const std::size_t total = graph.edges.size() + (3 * true_count + 6) / 7;
    for (int claim = 0; graph.edges.size() < total; ++claim) {
      const int first = static_cast<int>(sampler.uniform(0, options_.node_count - 3));
      const int second = static_cast<int>(sampler.uniform(0, options_.node_count - 3));
      const Similarity shift = truth[first] * Similarity{sampler.pose(0.05, 1)} * truth[second].inverse();
      if (std::abs(first - second) < 10 || shift.rigid.log().norm() < 1) continue;
      for (int i = 0; i < (claim % 4 == 0 ? 3 : 1); ++i) {
        add_loop(first + i, second + i, truth[first + i].inverse() * shift * truth[second + i]);
      }
    }
  }

  // After aligning the centroids and, by Gauss-Newton, the rotation.
  double ate_m(const PoseGraph& solved) const {
    const auto count = static_cast<double>(truth.size());
    Vec3 shift = Vec3::Zero();
    Vec3 centre = Vec3::Zero();
    for (std::size_t i = 0; i < truth.size(); ++i) {
      centre += truth[i].rigid.translation() / count;
      shift += solved.nodes[i].world_from_node.rigid.translation() / count;
    }
    SO3 rotation;
    double squared_sum = 0;
    for (int step = 0; step < 10; ++step) {
      Mat3 inertia = Mat3::Zero();
      Vec3 torque = Vec3::Zero();
      squared_sum = 0;
      for (std::size_t i = 0; i < truth.size(); ++i) {
        const Vec3 from = rotation * (solved.nodes[i].world_from_node.rigid.translation() - shift);
        const Vec3 to = truth[i].rigid.translation() - centre;
        inertia += from.squaredNorm() * Mat3::Identity() - from * from.transpose();
        torque += from.cross(to);
        squared_sum += (to - from).squaredNorm();
      }
      rotation = SO3::exp(inertia.inverse() * torque) * rotation;
    }
    return std::sqrt(squared_sum / count);
  }

  Sampler sampler;
  std::vector<Similarity> truth;
  PoseGraph graph;

 private:
  Eigen::Vector2i turn(const Eigen::Vector2i& heading, const Eigen::Vector2i& junction) {
    const std::array<Eigen::Vector2i, 3> ways = {
        heading, {-heading.y(), heading.x()}, {heading.y(), -heading.x()}};
    while (true) {
      const Eigen::Vector2i& way = ways.at(static_cast<int>(sampler.uniform(0, 3)));
      if ((junction + way).minCoeff() >= 0 && (junction + way).maxCoeff() <= options_.streets) return way;
    }
  }

  PoseGraph::Edge measure(int first, int second) {
    return with_noise({first, second, truth[first].inverse() * truth[second]});
  }

  PoseGraph::Edge with_noise(PoseGraph::Edge edge) {
    const double sigma_m = 1e-2 * options_.noise;
    const double sigma_rad = 1e-3 * options_.noise;
    const Similarity error{sampler.pose(sigma_rad, sigma_m),
                           options_.scale_drifts ? std::exp(sampler.normal(sigma_rad)) : 1};
    edge.first_from_second = edge.first_from_second * error;
    edge.information.diagonal().fill(1 / (sigma_rad * sigma_rad));
    edge.information.diagonal().head<3>().fill(1 / (sigma_m * sigma_m));
    return edge;
  }

  DriveOptions options_;
};

inline bool have_same_nodes(const PoseGraph& a, const PoseGraph& b) {
  return std::ranges::equal(a.nodes, b.nodes, [](const PoseGraph::Node& p, const PoseGraph::Node& q) {
    return p.world_from_node.rigid.params() == q.world_from_node.rigid.params() &&
           p.world_from_node.scale == q.world_from_node.scale;
  });
}

}  // namespace anyrig
