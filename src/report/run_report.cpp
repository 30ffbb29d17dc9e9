#include "report/run_report.hpp"

#include <nlohmann/json.hpp>

#include "report/report.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// A camera's folder is often just "cam0", so the folder around it is named too. The rest of the path is
// nobody else's business.
std::string name_of(const fs::path& input) {
  fs::path path = input.lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  return (path.parent_path().filename() / path.filename()).string();
}

}  // namespace

void write_report(const fs::path& path, std::span<const fs::path> inputs, const Results& results,
                  const RunFacts& facts) {
  Report report;
  for (const fs::path& input : inputs) report.title += (report.title.empty() ? "" : ", ") + name_of(input);
  report.robots.push_back(
      {report.title, results.cameras.rig, facts.frame_times_ns, facts.mounts.histories()});
  for (std::size_t piece = 0; piece < results.pieces.size(); ++piece)
    report.worlds.push_back({{{0, results.pieces[piece]}}, results.loop_ends[piece]});
  if (!report.worlds.empty()) report.worlds.front().cloud = results.cloud;
  write_report(path, report, summary_of(results, facts));
}

}  // namespace anyrig
