#include "pipeline/merge.hpp"

#include <algorithm>
#include <map>

#include "atlas/matchmaker.hpp"
#include "geometry/error.hpp"
#include "map/renumbering.hpp"
#include "map/store.hpp"
#include "pipeline/merge_summary.hpp"
#include "pipeline/output_folder.hpp"
#include "pipeline/picture_restorer.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// The runs of one input.
struct Roster {
  std::vector<std::string> names;  // empty for a run that only belongs to the map
  std::size_t first_open = 0;
};

// Reads every record, so that damage shows.
Roster roster_of(const MergeInput& input, bool needs_pictures) {
  Roster roster;
  PictureRestorer pictures;
  bool is_merged = false;
  Store::open(input.map_path).read([&](const Record& record) {
    if (needs_pictures) pictures.check(record);
    if (const auto* const start = std::get_if<RunStart>(&record)) {
      roster.first_open = roster.names.size();
      roster.names.push_back(start->name);
      is_merged = false;
    } else if (const auto* const merge = std::get_if<Merge>(&record)) {
      roster.first_open = roster.names.size() - std::min<std::size_t>(merge->runs, roster.names.size());
      is_merged = true;
    }
  });
  if (roster.names.empty())
    throw Error(input.map_path.string() + " is empty: its run ended before it began; leave it out");
  if (is_merged) return roster;
  if (!is_robot_name(input.name))
    throw Error(input.map_path.string() + ": '" + input.name +
                "' cannot name a robot's files; move it into a folder with a shorter name");
  roster.names.back() = input.name;
  return roster;
}

// Runs that were made with --map each hold a copy of the earlier map's robots. Only one copy keeps the name.
std::vector<std::string> settle_names(std::span<const MergeInput> inputs, std::span<Roster> rosters) {
  std::map<std::string, std::size_t> owners;
  for (const bool open : {true, false}) {
    for (std::size_t input = 0; input < inputs.size(); ++input) {
      for (std::size_t run = 0; run < rosters[input].names.size(); ++run) {
        std::string& name = rosters[input].names[run];
        if (name.empty() || (run >= rosters[input].first_open) != open) continue;
        const std::size_t owner = owners.try_emplace(name, input).first->second;
        if (owner == input) continue;
        if (open) {
          throw Error(inputs[owner].map_path.string() + " and " + inputs[input].map_path.string() +
                      " both hold a robot named '" + name + "'; leave one out, or rename a run's folder");
        }
        name.clear();
      }
    }
  }
  std::vector<std::string> names;
  names.reserve(owners.size());
  for (const auto& [name, owner] : owners) names.push_back(name);
  return names;
}

// The joint map is its inputs' records, then what ties them together.
class Merger {
 public:
  Merger(const fs::path& map_path, const MergeOptions& options)
      : options_(options),
        store_(Store::create(map_path)),
        atlas_(options.atlas),
        matchmaker_(atlas_.map(), *options.atlas.registration, /*stride=*/1) {}

  void copy(const MergeInput& input, const Roster& roster) {
    Renumbering renumbering;
    PictureRestorer pictures;
    auto name = roster.names.begin();
    const int robot = static_cast<int>(atlas_.map().runs.size());
    Store::open(input.map_path).read([&](Record record) {
      if (auto* const start = std::get_if<RunStart>(&record)) {
        if (name != roster.names.end()) start->name = *name++;
        matchmaker_.add_run(robot);
      }
      if (options_.needs_pictures) pictures.apply(record);
      renumbering.apply(record, numbering_);
      keep(record);
    });
  }

  MergeResults finish() {
    StageTimes times;
    {
      const StageTimer timer(times.mapping_s);
      find_shared_places();
    }
    {
      const StageTimer timer(times.refinement_s);
      const Solution solution = atlas_.conclude(/*refine=*/true);
      for (const Rejection& miss : matchmaker_.near_misses()) keep(miss);
      keep(solution);
      store_.seal();
    }
    MergeResults results;
    {
      const StageTimer timer(atlas_.map().depths.empty() ? times.refinement_s : times.dense_s);
      results = merge_results_of(atlas_, store_, options_.progress);
    }
    results.times = times;
    return results;
  }

 private:
  void keep(const Record& record) {
    store_.append(record);
    atlas_.apply(record);
  }

  void find_shared_places() {
    const Map& map = atlas_.map();
    keep(Merge{static_cast<int>(map.runs.size())});
    for (int node = 0; node < std::ssize(map.nodes); ++node) {
      if (options_.progress)
        options_.progress("comparing places", node / static_cast<double>(map.nodes.size()));
      for (Loop& loop : matchmaker_.meet(node)) keep(std::move(loop));
    }
  }

  const MergeOptions& options_;
  Store store_;
  Atlas atlas_;
  Matchmaker matchmaker_;
  Numbering numbering_;
};

}  // namespace

MergeInput merge_input_of(const fs::path& run) {
  const fs::path map_path = map_path_of(run);
  const fs::path full = fs::absolute(map_path).lexically_normal();
  return {(full.filename() == "map.db" ? full.parent_path().filename() : full.stem()).string(), map_path};
}

MergeResults merge_maps(std::vector<MergeInput> inputs, const fs::path& folder, const MergeOptions& options) {
  if (inputs.empty()) throw Error("there is nothing to merge; give the folders of some runs");
  std::ranges::sort(inputs, {}, [](const MergeInput& input) { return std::tie(input.name, input.map_path); });
  double wall_s = 0;
  MergeResults results;
  {
    const StageTimer timer(wall_s);
    std::vector<Roster> rosters;
    for (const MergeInput& input : inputs) {
      std::error_code missing;
      if (fs::equivalent(input.map_path, folder / "map.db", missing))
        throw Error(input.map_path.string() +
                    " is both an input and the output; choose another folder for -o");
      rosters.push_back(roster_of(input, options.needs_pictures));
    }
    prepare_output_folder(folder, options.overwrite, settle_names(inputs, rosters));
    Merger merger(folder / "map.db", options);
    for (std::size_t i = 0; i < inputs.size(); ++i) merger.copy(inputs[i], rosters[i]);
    results = merger.finish();
    write_robots(folder, results.robots);
    write_ply(folder / "cloud.ply", results.cloud);
  }
  results.wall_s = wall_s;
  write_summary(folder / "summary.json", results);
  return results;
}

}  // namespace anyrig
