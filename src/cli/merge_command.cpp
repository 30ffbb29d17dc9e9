#include "cli/merge_command.hpp"

#include <iostream>

#include "cli/commands.hpp"
#include "cli/progress.hpp"
#include "cli/threads.hpp"
#include "io/text.hpp"
#include "map/store.hpp"
#include "pipeline/merge_summary.hpp"
#include "pipeline/networks.hpp"
#include "report/merge_report.hpp"

namespace anyrig {
namespace {

void warn_without_pictures(const MergeInput& input) {
  bool has_pictures = false;
  Store::open(input.map_path).read([&](const Record& record) {
    const auto* const submap = std::get_if<Submap>(&record);
    if (submap == nullptr) return;
    for (const Keyframe& keyframe : submap->keyframes) {
      for (const View& view : keyframe.views) has_pictures |= !view.picture.empty();
    }
  });
  if (!has_pictures)
    std::cerr << "warning: " << input.name << " has no pictures for --model; run it again with a --model\n";
}

}  // namespace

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
    if (const NetworkOptions& networks = arguments.networks; networks.model) {
      options.atlas.registration = load_registration(networks.choose(*networks.model));
      std::ranges::for_each(inputs, warn_without_pictures);
    }
    merge_and_report(std::move(inputs), arguments.output, std::move(options));
  });
}

}  // namespace anyrig
