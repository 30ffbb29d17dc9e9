#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/error_plot.hpp"
#include "geometry/error.hpp"
#include "geometry/trajectory_error.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "io/tum.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// Whether the times say which of KITTI's rows each pose belongs to.
bool counts_rows(const TrajectoryFile& file) {
  return file.has_times && std::ranges::all_of(file.trajectory, [](const TimedPose& pose) {
           return pose.time_ns % kKittiPeriodNs == 0;
         });
}

std::string time_range(const Trajectory& trajectory) {
  return format_fixed(to_seconds(trajectory.front().time_ns), 3) + " to " +
         format_fixed(to_seconds(trajectory.back().time_ns), 3) + " s";
}

PosePairs pair_up(const TrajectoryFile& estimate, const TrajectoryFile& truth,
                  const EvalArguments& arguments) {
  const std::string estimate_name = arguments.estimate.string();
  const std::string truth_name = arguments.truth.string();
  if (!estimate.has_times || !truth.has_times) {
    if (estimate.trajectory.size() == truth.trajectory.size()) return {estimate.trajectory, truth.trajectory};
    if (!counts_rows(estimate) && !counts_rows(truth)) {
      throw Error(estimate_name + " has " + std::to_string(estimate.trajectory.size()) + " poses and " +
                  truth_name + " has " + std::to_string(truth.trajectory.size()) +
                  ", and KITTI's format has no times to pair them by; give equal numbers, or two TUM files");
    }
  }
  PosePairs pairs = associate(estimate.trajectory, truth.trajectory, std::llround(arguments.max_gap_s * 1e9));
  if (pairs.truth.size() < 3) {
    throw Error("fewer than 3 poses of " + estimate_name + " (" + time_range(estimate.trajectory) + ") and " +
                truth_name + " (" + time_range(truth.trajectory) +
                ") have the same time; put both on one clock, or raise --max-gap");
  }
  return pairs;
}

struct Scores {
  TrajectoryError error;
  double estimate_paired_pct;
  double truth_paired_pct;
};

void print_scores_as_json(const Scores& scores) {
  const TrajectoryError& error = scores.error;
  const auto number = [](double value) { return format_fixed(value, 9); };
  std::cout << "{\n  \"ate_m\": " << number(error.ate_m)
            << ",\n  \"max_error_m\": " << number(std::ranges::max(error.errors_m))
            << ",\n  \"scale\": " << number(error.truth_from_estimate.scale)
            << ",\n  \"drift_pct\": " << (error.drift ? number(error.drift->translation_pct) : "null")
            << ",\n  \"drift_deg_per_100m\": "
            << (error.drift ? number(error.drift->rotation_deg_per_100m) : "null")
            << ",\n  \"length_m\": " << number(error.length_m) << ",\n  \"pairs\": " << error.errors_m.size()
            << ",\n  \"estimate_paired_pct\": " << number(scores.estimate_paired_pct)
            << ",\n  \"truth_paired_pct\": " << number(scores.truth_paired_pct) << "\n}\n";
}

void print_scores(const Scores& scores, bool with_scale) {
  const TrajectoryError& error = scores.error;
  std::cout << "ATE     " << format_fixed(error.ate_m, 4) << " m (at most "
            << format_fixed(std::ranges::max(error.errors_m), 4) << " m) over "
            << format_fixed(error.length_m, 1) << " m\nScale   "
            << (with_scale ? format_fixed(error.truth_from_estimate.scale, 6) + ", fitted"
                           : "1 (--scale fits it)")
            << "\nDrift   "
            << (error.drift ? format_fixed(error.drift->translation_pct, 3) + " %, " +
                                  format_fixed(error.drift->rotation_deg_per_100m, 3) + " deg per 100 m"
                            : "needs a path of over 100 m")
            << "\nPaired  " << error.errors_m.size()
            << " poses: " << format_fixed(scores.estimate_paired_pct, 1) << " % of the estimate, "
            << format_fixed(scores.truth_paired_pct, 1) << " % of the truth\n";
}

void write_plot(const PosePairs& pairs, const TrajectoryError& error, const EvalArguments& arguments) {
  const fs::path path =
      arguments.plot.value_or(fs::path(arguments.estimate).replace_extension() += "_error.svg");
  for (const fs::path& input : {arguments.estimate, arguments.truth}) {
    if (std::error_code missing; fs::equivalent(path, input, missing)) {
      throw Error("the plot would replace " + input.string() + "; give --plot another file");
    }
  }
  try {
    write_file(path, plot_error(pairs, error, arguments.estimate.string(), arguments.truth.string()));
    if (!arguments.json) std::cout << "Plot    " << path.string() << '\n';
  } catch (const Error& failure) {
    if (arguments.plot) throw;
    // An estimate in a read-only folder can still be scored.
    std::cerr << "anyrig: no plot: " << failure.what() << "; choose its place with --plot\n";
  }
}

}  // namespace

void eval_command(const EvalArguments& arguments) {
  const TrajectoryFile estimate = read_trajectory_file(arguments.estimate);
  const TrajectoryFile truth = read_trajectory_file(arguments.truth);
  const PosePairs pairs = pair_up(estimate, truth, arguments);
  const auto paired_pct = [&](const TrajectoryFile& file) {
    return 100 * static_cast<double>(pairs.truth.size()) / static_cast<double>(file.trajectory.size());
  };
  const Scores scores{evaluate(pairs, arguments.scale), paired_pct(estimate), paired_pct(truth)};
  if (arguments.json) {
    print_scores_as_json(scores);
  } else {
    print_scores(scores, arguments.scale);
  }
  if (!arguments.no_plot) write_plot(pairs, scores.error, arguments);
}

}  // namespace anyrig
