#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace anyrig {

// What every training is told.
struct TrainingOptions {
  std::filesystem::path output;
  bool overwrite = false;  // start again, instead of resuming
  std::string device = "auto";
  std::string precision = "auto";
  std::uint64_t seed = 1;
  std::optional<int> steps;
};

// Where a training leaves its model, and keeps what it needs to resume.
class TrainingFolder {
 public:
  // Creates the folder. Throws Error if it holds a finished model that may not be replaced.
  explicit TrainingFolder(const TrainingOptions& options);

  std::filesystem::path model() const { return root_ / "model.safetensors"; }
  // A trainer's state, which starting again removes.
  std::filesystem::path state(const std::string& name) const { return root_ / (name + kStateEnding); }
  // For files that are named after all they depend on, and so outlast a new start.
  std::filesystem::path cache() const { return root_ / "cache"; }

 private:
  static constexpr const char* kStateEnding = ".trainer-state";

  std::filesystem::path root_;
};

}  // namespace anyrig
