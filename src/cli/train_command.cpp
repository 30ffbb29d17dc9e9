#include "cli/train_command.hpp"

#include <cmath>
#include <iostream>

#include "cli/interrupt.hpp"
#include "cli/progress.hpp"
#include "cli/threads.hpp"
#include "learned/magma/training.hpp"
#include "learned/model_store.hpp"
#include "learned/streamrig/training.hpp"
#include "pipeline/labelled_recording.hpp"

namespace anyrig {
namespace {

std::filesystem::path fetch_model(const std::string& name, const nn::TrainingListener& listener) {
  const auto downloading = [&](double share) {
    return listener.proceed("downloading", std::lround(100 * share), 100);
  };
  return resolve_model(name, {listener.report, downloading});
}

}  // namespace

void run_training(std::optional<int> threads,
                  const std::function<bool(const nn::TrainingListener&)>& training) {
  std::optional<Progress> progress;
  std::string shown;
  const auto proceed = [&](const std::string& task, std::int64_t done, std::int64_t total) {
    if (std::exchange(shown, task) != task || !progress) progress.emplace(task, total, done);
    progress->update(done);
    return !interrupted();
  };
  const auto report = [&](const std::string& line) {
    progress.reset();
    std::cout << line << '\n' << std::flush;
  };
  with_threads(threads, [&] {
    if (!training({proceed, report})) report("Stopped. The same command resumes, without --overwrite.");
  });
}

void train_streamrig_command(const TrainStreamRigArguments& arguments) {
  std::vector<std::filesystem::path> sources = arguments.recordings;
  sources.insert(sources.end(), arguments.unseen.begin(), arguments.unseen.end());
  if (!arguments.poses.empty() && arguments.poses.size() != sources.size()) {
    throw Error("--poses has " + std::to_string(arguments.poses.size()) + " files for " +
                std::to_string(sources.size()) + " recordings; give one for each, those of --validate last");
  }
  run_training(arguments.threads, [&](const nn::TrainingListener& listener) {
    std::vector<LabelledRecording> all;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const auto poses = arguments.poses.empty() ? std::nullopt : std::optional(arguments.poses[i]);
      all.push_back(open_labelled(sources[i], arguments.calibration, poses));
    }
    const std::filesystem::path front_end = fetch_model(arguments.front_end, listener);
    const std::size_t seen = arguments.recordings.size();
    return train_streamrig(std::span(all).first(seen), std::span(all).subspan(seen), front_end,
                           arguments.options, listener);
  });
}

void train_magma_command(const TrainMagmaArguments& arguments) {
  run_training(arguments.threads, [&](const nn::TrainingListener& listener) {
    std::vector<LabelledRecording> recordings;
    recordings.reserve(arguments.recordings.size());
    for (const std::filesystem::path& source : arguments.recordings)
      recordings.push_back(open_labelled(source, arguments.calibration, {}, arguments.depth_units_per_m));
    return train_magma(recordings, fetch_model(arguments.encoder, listener), arguments.options, listener);
  });
}

}  // namespace anyrig
