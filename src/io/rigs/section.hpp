#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "geometry/error.hpp"

namespace YAML {  // NOLINT(readability-identifier-naming)
class Node;
}

namespace anyrig {

// A mapping in a YAML, JSON or OpenCV XML file. Its keys may be in any letter case, and it says where it is
// when something is wrong with it: all members throw Error.
class Section {
 public:
  static Section load(const std::filesystem::path& path);

  const std::string& place() const { return place_; }
  std::string place_of(const std::string& key) const { return place_ + ": " + key; }
  Error error(const std::string& key, const std::string& problem) const {
    return Error{place_of(key) + " " + problem};
  }

  std::vector<std::string> keys() const;  // in lower case
  bool has(const std::string& key) const;
  std::optional<std::string> first_of(std::initializer_list<std::string> keys) const;

  Section section(const std::string& key) const;
  std::vector<Section> sections(const std::string& key) const;
  std::string text(const std::string& key) const;
  std::string word(const std::string& key) const;  // in lower case
  double number(const std::string& key) const;

  // A list, a list of rows, or a matrix with its numbers under `data`.
  std::vector<double> numbers(const std::string& key) const;
  std::vector<double> numbers(const std::string& key, std::size_t count) const;

 private:
  Section(const YAML::Node& node, std::string place);
  YAML::Node node(const std::string& key) const;

  std::shared_ptr<const YAML::Node> node_;
  std::string place_;
};

Error not_a_calibration(const std::string& place);

}  // namespace anyrig
