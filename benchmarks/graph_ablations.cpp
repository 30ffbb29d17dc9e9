// What each part of the pose graph is worth on a stored map: graph_ablations MAP.db TRUTH.tum

#include <algorithm>
#include <cstdio>
#include <exception>
#include <random>

#include "atlas/atlas.hpp"
#include "geometry/trajectory_error.hpp"
#include "io/tum.hpp"
#include "map/store.hpp"
#include "optimize/loop_withdrawal.hpp"

namespace anyrig {
namespace {

using Edge = PoseGraph::Edge;

template <typename Choice>
PoseGraph without(PoseGraph graph, const Choice& dropped) {
  std::erase_if(graph.edges, dropped);
  return graph;
}

PoseGraph without_kernel(PoseGraph graph) {
  for (Edge& edge : graph.edges) edge.kernel = PoseGraph::Kernel::kNone;
  return graph;
}

PoseGraph with_free_scales(PoseGraph graph) {
  for (PoseGraph::Node& node : graph.nodes) node.scale_fixed = false;
  return graph;
}

// Copies of true loop edges between keyframes drawn at random, until 30 % of all loop edges are false.
PoseGraph with_false_loops(PoseGraph graph) {
  std::vector<Edge> loops;
  std::ranges::copy_if(graph.edges, std::back_inserter(loops), &Edge::is_loop);
  std::mt19937 random(1);
  for (std::size_t i = 0; i < loops.size() * 3 / 7; ++i) {
    Edge edge = loops[random() % loops.size()];
    edge.second = static_cast<int>(1 + random() % (graph.nodes.size() - 1));
    edge.first = static_cast<int>(random() % edge.second);
    graph.edges.push_back(edge);
  }
  return graph;
}

void report(const char* map_path, const char* truth_path) {
  Atlas atlas;
  Store::open(map_path).read([&](const Record& record) {
    if (!std::holds_alternative<Solution>(record)) atlas.apply(record);
  });
  const Map& map = atlas.map();
  const Trajectory truth = read_trajectory(truth_path);
  const auto score = [&](const char* name, PoseGraph graph, bool withdraw = true) {
    const std::size_t withdrawn = withdraw ? solve_withdrawing_false_loops(graph).withdrawn.size() : 0;
    if (!withdraw) solve_pose_graph(graph);
    Trajectory keyframes;
    for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
      keyframes.push_back({map.nodes[i].keyframe.time_ns, graph.nodes[i].world_from_node.rigid});
    }
    const double ate_m = evaluate(associate(keyframes, truth), !map.graph.nodes.front().scale_fixed).ate_m;
    std::printf("%-42s ATE %8.4f m, %4td loop edges, %4zu withdrawn\n", name, ate_m,
                std::ranges::count(graph.edges, true, &Edge::is_loop), withdrawn);
  };
  score("whole graph", map.graph);
  score("no loops", without(map.graph, [](const Edge& edge) { return edge.is_loop; }));
  score("one neighbour",
        without(map.graph, [](const Edge& edge) { return !edge.is_loop && edge.second > edge.first + 1; }));
  score("no Huber, no withdrawal", without_kernel(map.graph), false);
  score("Sim(3)", with_free_scales(map.graph));
  score("30 % false loops", with_false_loops(map.graph));
  score("30 % false loops, Huber alone", with_false_loops(map.graph), false);
  score("30 % false loops, no Huber, no withdrawal", without_kernel(with_false_loops(map.graph)), false);
}

}  // namespace
}  // namespace anyrig

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: graph_ablations MAP.db TRUTH.tum");
  anyrig::report(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
