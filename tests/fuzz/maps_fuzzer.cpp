// An input's parts are records: the kind, with 8 added for format 1, and the bytes. They go to an atlas,
// which concludes as `anyrig export` would.

#include <tbb/global_control.h>

#include "atlas/atlas.hpp"
#include "fuzz/fuzzer.hpp"
#include "fuzz/sample_maps.hpp"
#include "map/encoding.hpp"

namespace anyrig::fuzz {

std::vector<std::string> samples() {
  std::vector<std::string> inputs;
  for (const std::vector<Record>& map : sample_maps()) {
    std::vector<std::string> parts;
    parts.reserve(map.size());
    for (const Record& record : map) parts.push_back(static_cast<char>(record.index()) + encode(record));
    inputs.push_back(joined(parts));
  }
  return inputs;
}

void parse(std::string_view bytes) try {
  static const tbb::global_control kOneThread(tbb::global_control::max_allowed_parallelism, 1);
  Atlas atlas;
  std::vector<Submap> submaps;
  for (const std::string_view part : parts_of(bytes)) {
    if (part.empty()) return;
    const Record record = decode(part[0] & 7, part.substr(1), (part[0] & 8) != 0 ? 1 : kFormatVersion);
    if (std::holds_alternative<RunStart>(record)) {
      submaps.clear();
    } else if (atlas.map().runs.empty()) {
      return;  // the store refuses that
    }
    if (const auto* const submap = std::get_if<Submap>(&record)) submaps.push_back(*submap);
    atlas.apply(record);
  }
  atlas.apply(atlas.conclude(/*refine=*/true));
  std::map<int, Trajectory> trajectories;
  for (const Submap& submap : submaps) atlas.poses_of_newest_run().add_poses(submap, trajectories);
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
}

}  // namespace anyrig::fuzz
