#include "optimize/graph_layout.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace anyrig {
namespace {

// For each node, the first node that it is connected to (union-find).
std::vector<int> first_connected(const PoseGraph& graph) {
  std::vector<int> parent(graph.nodes.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root_of = [&](int node) {
    while (parent[node] != node) node = parent[node] = parent[parent[node]];
    return node;
  };
  for (const PoseGraph::Edge& edge : graph.edges) {
    if (edge.withdrawn) continue;
    const int a = root_of(edge.first);
    const int b = root_of(edge.second);
    parent[std::max(a, b)] = std::min(a, b);
  }
  for (int& node : parent) node = parent[node];
  return parent;
}

// Edges cannot tell where a connected part is or how large, so its first node holds what no other does.
std::vector<GraphLayout::Freedom> find_freedoms(const PoseGraph& graph) {
  const std::vector<int> roots = first_connected(graph);
  std::vector<GraphLayout::Freedom> adrift(roots.size(), {true, true});
  for (std::size_t i = 0; i < roots.size(); ++i) {
    const PoseGraph::Node& node = graph.nodes[i];
    if (node.fixed) adrift[roots[i]].pose = false;
    if (node.fixed || node.scale_fixed || node.log_scale_prior) adrift[roots[i]].scale = false;
  }
  std::vector<GraphLayout::Freedom> freedoms;
  for (int i = 0; i < std::ssize(roots); ++i) {
    const PoseGraph::Node& node = graph.nodes[i];
    const bool is_root = roots[i] == i;
    freedoms.push_back({!node.fixed && !(is_root && adrift[i].pose),
                        !node.fixed && !node.scale_fixed && !(is_root && adrift[i].scale)});
  }
  return freedoms;
}

}  // namespace

GraphLayout::GraphLayout(const PoseGraph& graph) : block_of_edge(graph.edges.size(), kNoBlock) {
  std::vector<std::vector<int>> edges_of_row(graph.nodes.size());
  for (int i = 0; i < std::ssize(graph.edges); ++i) {
    const PoseGraph::Edge& edge = graph.edges[i];
    const auto [column, row] = std::minmax(edge.first, edge.second);
    if (column < 0 || column == row || row >= std::ssize(graph.nodes)) {
      throw std::invalid_argument("a pose graph's edge must join two different nodes of the graph");
    }
    if (!edge.withdrawn && !graph.nodes[row].fixed && !graph.nodes[column].fixed)
      edges_of_row[row].push_back(i);
  }
  freedoms = find_freedoms(graph);

  // Edges between the same two nodes share a block.
  std::vector<int> last_link_of_column(graph.nodes.size(), -1);
  for (int row = 0; row < node_count(); ++row) {
    for (const int i : edges_of_row[row]) {
      const int column = std::min(graph.edges[i].first, graph.edges[i].second);
      int& link = last_link_of_column[column];
      if (link < 0 || links[link].first != row) {
        link = static_cast<int>(links.size());
        links.emplace_back(row, column);
      }
      block_of_edge[i] = node_count() + link;
    }
  }
}

}  // namespace anyrig
