#include "learned/streamrig/training.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "io/text.hpp"
#include "learned/streamrig/card.hpp"
#include "learned/streamrig/recipe.hpp"
#include "learned/streamrig/square_view.hpp"
#include "learned/streamrig/validation.hpp"

namespace anyrig {
namespace {

namespace fs = std::filesystem;

// Groups to learn from, or to validate on.
struct Material {
  std::vector<std::vector<Group>> rigs;  // what the stretches point into
  std::vector<Stretch> stretches;
  std::vector<Tracks> tracks;

  void add(FeatureCache::Entry entry, TimeNs longest_pause_ns, int min_size) {
    std::ranges::copy(stretches_of(rigs.emplace_back(std::move(entry.rigs)), longest_pause_ns, min_size),
                      std::back_inserter(stretches));
    if (entry.tracks.groups.size() > 1) tracks.push_back(std::move(entry.tracks));
  }
};

// Takes away the last sixth.
FeatureCache::Entry split_off_end(FeatureCache::Entry& entry) {
  FeatureCache::Entry end = entry;
  if (entry.rigs.empty()) return end;
  const TimeNs cut_ns = entry.rigs[entry.rigs.size() * 5 / 6].time_ns;
  const auto is_late = [&](const Group& group) { return group.time_ns >= cut_ns; };
  for (auto* groups : {&entry.rigs, &entry.tracks.groups}) std::erase_if(*groups, is_late);
  for (auto* groups : {&end.rigs, &end.tracks.groups}) std::erase_if(*groups, std::not_fn(is_late));
  return end;
}

class Training {
 public:
  Training(const LabelledRecording& first, const fs::path& front_end, const StreamRigOptions& options,
           const nn::TrainingListener& listener)
      : options_(options),
        listener_(listener),
        folder_(options.training),
        learner_(reinterpret_cast<decltype(&anyrig_make_streamrig_learner)>(
            load_from_networks("anyrig_make_streamrig_learner"))(
            {front_end, options.training.device, options.training.precision})),
        recipe_(learner_->is_small() ? small_recipe() : published_recipe()),
        card_{.cameras = static_cast<int>(first.rig.size()),
              .period_ns = first.period_ns,
              .long_history = options.long_history},
        max_gap_(options.max_gap.value_or(frames_in(recipe_.max_gap_s))),
        cache_{folder_.cache(),
               fingerprint_of(fs::absolute(front_end).string() + std::to_string(fs::file_size(front_end)))} {
    int& first_steps = recipe_.relocalisation.schedule.steps;
    first_steps = options.start ? 0 : options.first_stage_steps.value_or(first_steps);
    recipe_.streaming.schedule.steps = options.training.steps.value_or(recipe_.streaming.schedule.steps);
    recipe_.longest_window =
        options.longest_window.value_or(options.long_history ? 48 : recipe_.longest_window);
    recipe_.shortest_window = std::min(recipe_.shortest_window, recipe_.longest_window);
    if (first_steps > 0) cache_.track_stride = recipe_.tracks_overlap ? 1 : card_.cameras;
    if (learner_->is_small()) card_.signature = rig_signature(SquareRig(first.rig).pinholes);
    if (options.start) learner_->start_from(*options.start);
  }

  void check(const LabelledRecording& recording, const std::string& first) const {
    card_.check(SquareRig(recording.rig).pinholes, "the model, which learns from " + first + ",",
                recording.name);
    if (std::abs(recording.period_ns - card_.period_ns) > card_.period_ns / 4 || card_.period_ns <= 0) {
      throw Error(recording.name + " has a single frame, or another frame rate than " + first +
                  "; train on recordings of one rate");
    }
  }

  bool gather(std::span<const LabelledRecording> recordings, std::span<const LabelledRecording> unseen) {
    fs::create_directories(cache_.folder);
    for (const LabelledRecording& recording : recordings) data_ += fingerprint_of(recording);
    if (learner_->is_small()) {
      cache_.front_end = fingerprint_of(cache_.front_end + data_);
      learner_->fit(cache_.folder / (cache_.front_end + ".safetensors"),
                    [&] { return typical_views(recordings); });
    }
    data_ += cache_.front_end + (unseen.empty() ? "split" : "whole");
    for (const LabelledRecording& recording : recordings) {
      std::optional<FeatureCache::Entry> entry = fetch(recording);
      if (!entry) return false;
      if (unseen.empty()) unseen_.add(split_off_end(*entry), recording.longest_pause_ns(), 3);
      seen_.add(std::move(*entry), recording.longest_pause_ns(), recipe_.longest_window);
    }
    for (const LabelledRecording& recording : unseen) {
      std::optional<FeatureCache::Entry> entry = fetch(recording);
      if (!entry) return false;
      unseen_.add(std::move(*entry), recording.longest_pause_ns(), 3);
    }
    const bool lacks_tracks = cache_.track_stride > 0 && (seen_.tracks.empty() || unseen_.tracks.empty());
    if (seen_.stretches.empty() || unseen_.stretches.empty() || lacks_tracks) {
      throw Error(recordings.front().name +
                  " and the rest have too few frames in a row with a pose and every "
                  "camera's image to train and validate on; give longer recordings, or a shorter --window");
    }
    return true;
  }

  bool relocalise() {
    Course course = recipe_.relocalisation;
    if (course.schedule.steps == 0) return true;
    const int reach = std::max(1, frames_in(recipe_.reach_s) / cache_.track_stride) * card_.cameras;
    const auto pairs = [&](const Material& material, int count, double share, sim::Random random) {
      // The hardest pairs are reached half way.
      const double least = std::lerp(recipe_.first_overlap, recipe_.last_overlap, std::min(2 * share, 1.0));
      std::vector<Sample> drawn(count);
      std::ranges::generate(drawn, [&] { return draw_pair(material.tracks, reach, least, random); });
      return drawn;
    };
    course.draw = [&](int step, int batch) {
      return pairs(seen_, recipe_.pairs_per_batch, 1.0 * step / course.schedule.steps,
                   random(1, step).fork(batch));
    };
    const std::vector<Sample> unseen = pairs(unseen_, 200, 1, random(0, 0));
    course.validate = [&] { return "unseen pairs are off by " + describe_errors(unseen, predictor()); };
    return take(course, "stage-1", "");
  }

  bool stream() {
    Course course = recipe_.streaming;
    course.long_history = options_.long_history;
    course.draw = [&](int step, int batch) {
      sim::Random of_step = random(2, step);
      const int length = draw_length(recipe_.shortest_window, recipe_.longest_window, of_step);
      sim::Random of_batch = of_step.fork(batch);
      std::vector<Sample> windows(recipe_.windows_per_batch);
      std::ranges::generate(windows,
                            [&] { return draw_window(seen_.stretches, length, max_gap_, of_batch); });
      return windows;
    };
    const Cadence cadence{(recipe_.shortest_window + recipe_.longest_window) / 2, (max_gap_ + 1) / 2};
    course.validate = [&] {
      return "unseen drift " + format_fixed(drift_pct(unseen_.stretches, cadence, predictor()), 1) + " %";
    };
    std::ostringstream settings;
    settings << recipe_.relocalisation.schedule.steps << ' ' << options_.start.value_or("")
             << recipe_.longest_window << ' ' << max_gap_ << ' ' << options_.long_history;
    return take(course, "stage-2", settings.str());
  }

  void conclude() {
    Cadence best;
    double least_pct = INFINITY;
    for (int stride = 1; stride <= max_gap_; stride += (max_gap_ + 2) / 3) {
      std::string line =
          "unseen drift at " + format_fixed(to_seconds(stride * card_.period_ns), 2) + " s a rig:";
      for (int block = 2; block <= recipe_.longest_window; block = block < 4 ? block + 1 : block / 3 * 6) {
        const double pct = drift_pct(unseen_.stretches, {block, stride}, predictor());
        line += " " + format_fixed(pct, 1) + " % in blocks of " + std::to_string(block) + ",";
        if (pct < least_pct) std::tie(best, least_pct) = std::pair(Cadence{block, stride}, pct);
      }
      line.pop_back();
      listener_.report(line);
    }
    card_.block = best.block;
    card_.period_ns *= best.stride;
    learner_->save(folder_.model(), card_.metadata());
    const double blind_pct = drift_pct(unseen_.stretches, best, mean_motion(seen_.stretches, best.stride));
    listener_.report("Unseen drift is " + format_fixed(least_pct, 1) + " % in blocks of " +
                     std::to_string(best.block) + "; guessing the mean motion gives " +
                     format_fixed(blind_pct, 1) + " %.\nThe model is " + folder_.model().string());
  }

 private:
  int frames_in(double duration_s) const {
    return static_cast<int>(std::clamp(std::round(duration_s / to_seconds(card_.period_ns)), 1.0, 100.0));
  }

  sim::Random random(int stage, int step) const {
    return sim::Random(options_.training.seed).fork(stage).fork(step);
  }

  Predictor predictor() const { return std::bind_front(&StreamRigLearner::predict, learner_.get()); }

  std::optional<FeatureCache::Entry> fetch(const LabelledRecording& recording) const {
    std::optional<FeatureCache::Entry> entry = cache_.fetch(recording, *learner_, listener_);
    if (!entry) return entry;
    if (entry->rigs.empty()) {
      throw Error(recording.name +
                  " has no frame with a pose and an image from every camera; the poses' times "
                  "must be on the images' clock");
    }
    listener_.report(recording.name + ": " + std::to_string(entry->rigs.size()) + " of " +
                     std::to_string(recording.frames) + " frames can be used");
    return entry;
  }

  bool take(Course& course, const std::string& name, const std::string& settings) {
    course.name = name;
    course.seed = options_.training.seed;
    course.fingerprint = fingerprint_of(data_ + std::to_string(course.seed) + ' ' + settings);
    return learner_->take(course, card_.cameras, folder_.state(name), listener_);
  }

  const StreamRigOptions& options_;
  const nn::TrainingListener& listener_;
  TrainingFolder folder_;
  std::unique_ptr<StreamRigLearner> learner_;
  Recipe recipe_;
  StreamRigCard card_;  // until the end, its period is the frames'
  int max_gap_;
  FeatureCache cache_;
  std::string data_;  // stands for what is trained on
  Material seen_, unseen_;
};

}  // namespace

bool train_streamrig(std::span<const LabelledRecording> recordings, std::span<const LabelledRecording> unseen,
                     const fs::path& front_end, const StreamRigOptions& options,
                     const nn::TrainingListener& listener) {
  Training training(recordings.front(), front_end, options, listener);
  for (const auto some : {recordings, unseen}) {
    for (const LabelledRecording& recording : some) training.check(recording, recordings.front().name);
  }
  if (!training.gather(recordings, unseen) || !training.relocalise() || !training.stream()) return false;
  training.conclude();
  return true;
}

}  // namespace anyrig
