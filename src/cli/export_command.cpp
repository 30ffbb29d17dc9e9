#include <iostream>

#include "cli/commands.hpp"
#include "geometry/error.hpp"
#include "pipeline/output_folder.hpp"
#include "pipeline/results.hpp"

namespace anyrig {

void export_command(const ExportArguments& arguments) {
  const std::filesystem::path map_path = map_path_of(arguments.run);
  const Results results = load_results(map_path);
  // Exporting into the run's own folder finishes a killed run, and must leave its map alone.
  std::error_code missing;
  const bool in_place = std::filesystem::equivalent(map_path, arguments.output / "map.db", missing);
  if (!in_place) {
    prepare_output_folder(arguments.output, arguments.overwrite);
  } else if (!arguments.overwrite && std::filesystem::exists(arguments.output / "trajectory.tum")) {
    throw Error(arguments.output.string() +
                " has its results already; choose another folder, or add --overwrite to replace them");
  }
  write_results(arguments.output, results);
  std::cout << "Exported " << (results.pieces.empty() ? 0 : results.pieces.front().size()) << " poses to "
            << arguments.output.string() << '\n';
}

}  // namespace anyrig
