#include <iomanip>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "cli/threads.hpp"
#include "jobs/run.hpp"

namespace anyrig {

void run_command(const RunArguments& arguments) {
  std::optional<FinishedRun> run;
  with_threads(arguments.threads, [&] {
    Terminal terminal;
    run = run_job(arguments, terminal);
  });
  if (!run) return;
  const auto& [results, facts] = *run;
  if (facts.found) print_cameras(results.cameras);
  std::cout << "Posed " << (results.pieces.empty() ? 0 : results.pieces.front().size()) << " of "
            << facts.frames << " frames in " << std::fixed << std::setprecision(1) << facts.wall_s
            << " s. Loops: " << results.loops << ". Scale: " << describe_scale(results, facts)
            << ".\nResults are in " << arguments.output.string() << '\n';
}

}  // namespace anyrig
