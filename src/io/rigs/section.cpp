#include "io/rigs/section.hpp"

#include <algorithm>
#include <sstream>

#include <opencv2/core.hpp>
#include <opencv2/core/persistence.hpp>
#include <yaml-cpp/yaml.h>

#include "io/text.hpp"

namespace anyrig {
namespace {

// Both parsers recurse, and YAML's aliases can repeat a list without end.
constexpr std::size_t kMaxItems = 1000;

// OpenCV has its own spelling of the directive, and takes tabs, and no space after a key.
std::string as_standard_yaml(const std::string& text) {
  std::istringstream lines(text);
  std::string standard;
  for (std::string line; std::getline(lines, line); standard.append(line).push_back('\n')) {
    std::ranges::replace(line, '\t', ' ');
    if (line.starts_with("%YAML")) line[0] = '#';
    const auto key_end = std::ranges::find_if_not(
        line, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.' || c == ' '; });
    if (key_end != line.end() && *key_end == ':') line.insert(key_end + 1, ' ');
  }
  return standard;
}

YAML::Node parse_yaml(const std::string& text, const std::string& file) {
  try {
    return YAML::Load(as_standard_yaml(text));
  } catch (const YAML::Exception& problem) {
    throw Error(file + ", line " + std::to_string(problem.mark.line + 1) + ": not valid YAML or JSON (" +
                problem.msg + "); correct it, " +
                (text.find("\n\t") != std::string::npos ? "and indent with spaces, not tabs"
                                                        : "and put # before any title"));
  }
}

YAML::Node as_yaml(const cv::FileNode& node) {
  if (node.isString()) return YAML::Node(node.string());
  if (!node.isMap() && !node.isSeq())
    return node.empty() || node.isNone() ? YAML::Node() : YAML::Node(node.real());
  YAML::Node collection;
  for (const cv::FileNode& child : node) {
    if (node.isMap()) collection.force_insert(child.name(), as_yaml(child));
    if (node.isSeq() && collection.size() <= kMaxItems) collection.push_back(as_yaml(child));
  }
  return collection;
}

YAML::Node parse_xml(const std::string& text, const std::string& file) {
  if (std::cmp_greater(std::ranges::count(text, '<'), kMaxItems) || text.find('\0') != std::string::npos)
    throw not_a_calibration(file);
  try {
    const cv::FileStorage storage(text + '\n', cv::FileStorage::READ | cv::FileStorage::MEMORY);
    return as_yaml(storage.root());
  } catch (const cv::Exception& problem) {
    throw Error(file + " is not XML as OpenCV writes it (" + problem.err + " " + problem.func +
                "); save it again with cv::FileStorage");
  }
}

double number_in(const YAML::Node& item, const Section& section, const std::string& key) {
  if (const std::optional<double> value = parse_number(item.Scalar())) return *value;
  throw section.error(key, "must hold finite numbers with decimal points, separated by commas, not `" +
                               item.Scalar().substr(0, 40) + "`");
}

}  // namespace

Error not_a_calibration(const std::string& place) {
  return Error{place +
               " is not a calibration in a known format; give that of Kalibr, EuRoC, ROS camera_info, " +
               "OpenCV, ORB-SLAM, Basalt, COLMAP (cameras.txt), KITTI or KITTI-360"};
}

Section Section::load(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  const std::size_t start = std::min(text.find_first_not_of(" \t\r\n"), text.size());
  const YAML::Node root =
      text[start] == '<' ? parse_xml(text.substr(start), path.string()) : parse_yaml(text, path.string());
  if (!root.IsMap()) throw not_a_calibration(path.string());
  return {root, path.string()};
}

Section::Section(const YAML::Node& node, std::string place)
    : node_(std::make_shared<YAML::Node>(node)), place_(std::move(place)) {
  if (!node.IsMap()) throw Error(place_ + " must hold named fields; check the indentation below it");
  if (node.size() > kMaxItems) throw not_a_calibration(place_);
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> keys;
  for (const auto& entry : *node_) keys.push_back(lower_case(entry.first.Scalar()));
  return keys;
}

bool Section::has(const std::string& key) const { return std::ranges::count(keys(), lower_case(key)) > 0; }

std::optional<std::string> Section::first_of(std::initializer_list<std::string> keys) const {
  const auto* const key = std::ranges::find_if(keys, [&](const std::string& name) { return has(name); });
  return key != keys.end() ? std::optional(*key) : std::nullopt;
}

YAML::Node Section::node(const std::string& key) const {
  std::vector<YAML::Node> found;
  for (const auto& entry : *node_) {
    if (lower_case(entry.first.Scalar()) == lower_case(key)) found.push_back(entry.second);
  }
  if (found.empty()) throw error(key, "is missing; add it");
  if (found.size() > 1) throw error(key, "appears twice; remove one");
  return found[0];
}

Section Section::section(const std::string& key) const { return {node(key), place_of(key)}; }

std::vector<Section> Section::sections(const std::string& key) const {
  const YAML::Node list = node(key);
  if (!list.IsSequence() || list.size() > kMaxItems)
    throw error(key, "must be a list with one entry per camera");
  std::vector<Section> items;
  for (const YAML::Node& item : list)
    items.push_back({item, place_of(key) + "[" + std::to_string(items.size()) + "]"});
  return items;
}

std::string Section::text(const std::string& key) const { return node(key).Scalar(); }

std::string Section::word(const std::string& key) const { return lower_case(text(key)); }

double Section::number(const std::string& key) const { return number_in(node(key), *this, key); }

std::vector<double> Section::numbers(const std::string& key) const {
  const std::optional<Section> matrix = node(key).IsMap() ? std::optional(section(key)) : std::nullopt;
  const YAML::Node list = matrix ? matrix->node("data") : node(key);
  if (list.IsScalar() || list.IsMap()) throw error(key, "must be a list in square brackets");
  std::vector<double> values;
  for (const YAML::Node& item : list) {
    if (item.IsSequence()) {
      for (const YAML::Node& cell : item) values.push_back(number_in(cell, *this, key));
    } else {
      values.push_back(number_in(item, *this, key));
    }
    if (values.size() > kMaxItems) throw error(key, "holds more numbers than any calibration");
  }
  if (matrix && matrix->has("rows") && matrix->has("cols") &&
      matrix->number("rows") * matrix->number("cols") != static_cast<double>(values.size())) {
    throw error(key, "has " + std::to_string(values.size()) + " numbers, which contradicts its " +
                         matrix->text("rows") + " rows and " + matrix->text("cols") + " cols");
  }
  return values;
}

std::vector<double> Section::numbers(const std::string& key, std::size_t count) const {
  std::vector<double> values = numbers(key);
  if (values.size() != count)
    throw error(key, "needs " + std::to_string(count) + " numbers, not " + std::to_string(values.size()));
  return values;
}

}  // namespace anyrig
