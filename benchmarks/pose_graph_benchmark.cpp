// Solves .g2o pose graphs, and prints one line of JSON for each.
#include <chrono>
#include <ctime>
#include <fstream>
#include <iostream>
#include <map>
#include <span>
#include <sstream>

#include <Eigen/Cholesky>

#include "geometry/error.hpp"
#include "optimize/pose_graph.hpp"

namespace anyrig {
namespace {

Similarity read_pose(std::istream& fields) {
  Vec3 translation = Vec3::Zero();
  Eigen::Quaterniond rotation = Eigen::Quaterniond::Identity();
  for (double& value : translation) fields >> value;
  for (double& value : rotation.coeffs()) fields >> value;
  if (!fields || rotation.norm() < 0.5) throw Error("a pose must be x y z qx qy qz qw");
  return {SE3(rotation, translation)};
}

// Some published graphs hold matrices that are not positive definite. Those keep only their diagonal.
Mat7 read_information(std::istream& fields) {
  Mat7 information = Mat7::Identity();
  for (int row = 0; row < 6; ++row) {
    for (int column = row; column < 6; ++column) {
      fields >> information(row, column);
      information(column, row) = information(row, column);
    }
  }
  if (!fields) throw Error("an edge must end with the 21 numbers of its information matrix");
  if (information.llt().info() == Eigen::Success) return information;
  return information.diagonal().asDiagonal();
}

PoseGraph read_g2o(const std::string& path) {
  std::ifstream file(path);
  PoseGraph graph;
  std::map<long, int> node_of_id;
  const auto read_node = [&](std::istream& fields) {
    long id = 0;
    fields >> id;
    const int node = node_of_id.try_emplace(id, node_of_id.size()).first->second;
    graph.nodes.resize(node_of_id.size(), {.scale_fixed = true});
    return node;
  };
  for (std::string line, tag; std::getline(file, line);) {
    std::istringstream fields(line);
    if (!(fields >> tag)) continue;
    if (tag == "VERTEX_SE3:QUAT") {
      const int node = read_node(fields);
      graph.nodes[node].world_from_node = read_pose(fields);
    } else if (tag == "EDGE_SE3:QUAT") {
      graph.edges.push_back(
          {read_node(fields), read_node(fields), read_pose(fields), read_information(fields)});
    }
  }
  if (graph.edges.empty()) throw Error("cannot read any EDGE_SE3:QUAT line; is it an uncompressed 3D graph?");
  return graph;
}

void solve_and_print(PoseGraph graph) {
  const auto wall_start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  const PoseGraphReport report = solve_pose_graph(graph);
  const double cpu_s = static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - wall_start;
  std::cout.precision(10);
  std::cout << R"({"initial_cost": )" << report.initial_cost << R"(, "final_cost": )" << report.final_cost
            << R"(, "iterations": )" << report.iterations << R"(, "wall_s": )" << wall.count()
            << R"(, "cpu_s": )" << cpu_s << "}\n";
}

}  // namespace
}  // namespace anyrig

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: pose_graph_benchmark GRAPH.g2o...\n";
    return 2;
  }
  for (const char* path : std::span(argv + 1, argc - 1)) {
    try {
      anyrig::solve_and_print(anyrig::read_g2o(path));
    } catch (const std::exception& error) {
      std::cerr << path << ": " << error.what() << '\n';
      return 1;
    }
  }
}
