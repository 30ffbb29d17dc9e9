#include "report/merge_report.hpp"

#include <nlohmann/json.hpp>

#include "pipeline/merge_summary.hpp"
#include "report/report.hpp"

namespace anyrig {

void write_report(const std::filesystem::path& path, const MergeResults& results) {
  Report report;
  std::vector<std::vector<TimeNs>> times_ns(results.robots.size());
  for (std::size_t i = 0; i < results.robots.size(); ++i) {
    const Robot& robot = results.robots[i];
    if (!robot.pieces.empty()) {
      for (const TimedPose& pose : robot.pieces.front().poses) times_ns[i].push_back(pose.time_ns);
    }
    report.title += (i == 0 ? "" : ", ") + robot.name;
    report.robots.push_back({robot.name, robot.cameras.rig, times_ns[i]});
  }
  for (const auto& [robots, loop_ends] : results.groups) {
    if (results.robots[robots.front()].pieces.empty()) continue;
    report.worlds.push_back({.loops = loop_ends});
    for (const int robot : robots)
      report.worlds.back().paths.push_back({robot, results.robots[robot].pieces.front().poses});
  }
  if (!report.worlds.empty()) report.worlds.front().cloud = results.cloud;
  write_report(path, report, summary_of(results));
}

}  // namespace anyrig
