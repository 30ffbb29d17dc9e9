#include "io/warnings.hpp"

#include <algorithm>
#include <array>

namespace anyrig {

void Warnings::add(std::string text) {
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(texts_, text) == 0) texts_.push_back(std::move(text));
}

void Warnings::skip_frame(const std::string& name, Reason reason) {
  const std::scoped_lock lock(mutex_);
  skipped_.emplace(name, reason);
}

std::vector<std::string> Warnings::lines() const {
  const std::scoped_lock lock(mutex_);
  if (skipped_.empty()) return texts_;

  std::map<Reason, std::vector<std::string>> names_by_reason;
  for (const auto& [name, reason] : skipped_) names_by_reason[reason].push_back(name);
  constexpr std::array kWords{"missing", "unreadable or of another size", "with a repeated or backward time"};
  std::string line =
      "skipped " + std::to_string(skipped_.size()) + (skipped_.size() == 1 ? " frame" : " frames");
  const char* separator = ": ";
  for (const auto& [reason, names] : names_by_reason) {
    const std::string count = names_by_reason.size() > 1 ? std::to_string(names.size()) + " " : "";
    line += separator + count + kWords.at(static_cast<std::size_t>(reason)) +
            (names.size() == 1 ? " (" : " (such as ") + names[0] + ")";
    separator = ", ";
  }
  std::vector<std::string> lines = texts_;
  lines.push_back(line);
  return lines;
}

}  // namespace anyrig
