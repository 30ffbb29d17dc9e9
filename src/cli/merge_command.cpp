#include "cli/merge_command.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/progress.hpp"
#include "cli/threads.hpp"
#include "io/text.hpp"
#include "pipeline/merge_summary.hpp"
#include "pipeline/network_registration.hpp"
#include "report/merge_report.hpp"

namespace anyrig {

void merge_and_report(std::vector<MergeInput> inputs, const std::filesystem::path& folder,
                      MergeOptions options) {
  MergeResults results;
  {
    TaskProgress progress;
    options.progress = [&](const std::string& task, double share) {
      progress.update(task, share);
      return true;
    };
    results = merge_maps(std::move(inputs), folder, options);
  }
  write_report(folder / "report.html", results);
  for (const std::string& warning : warnings_of(results)) std::cerr << "warning: " << warning << '\n';
  for (std::size_t i = 0; i < results.groups.size(); ++i) {
    std::cout << "Group " << i + 1 << ':';
    for (const int robot : results.groups[i].robots) std::cout << ' ' << results.robots[robot].name;
    std::cout << '\n';
  }
  std::cout << "Merged in " << format_fixed(results.wall_s, 1) << " s. Results are in " << folder.string()
            << '\n';
}

void merge_command(const MergeArguments& arguments) {
  std::vector<MergeInput> inputs;
  inputs.reserve(arguments.runs.size());
  for (const std::filesystem::path& run : arguments.runs) inputs.push_back(merge_input_of(run));
  with_threads(arguments.threads, [&] {
    MergeOptions options{.overwrite = arguments.overwrite};
    const NetworkOptions& networks = arguments.networks;
    const auto counts = networks.model ? use_merge_model(networks.choose(*networks.model), options) : nullptr;
    merge_and_report(std::move(inputs), arguments.output, std::move(options));
    if (counts) {
      std::cout << "The network registered " << counts->believed << " of the " << counts->asked
                << " places that matching could not.\n";
    }
  });
}

}  // namespace anyrig
