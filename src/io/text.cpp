#include "io/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "geometry/error.hpp"
#include "io/file.hpp"

namespace anyrig {
namespace {

constexpr std::int64_t kNsPerSecond = 1'000'000'000;

template <class Number>
std::optional<Number> parse(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const auto [end, error] =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
  if (error != std::errc() || end != std::to_address(text.end()) || !std::isfinite(value))
    return std::nullopt;
  return value;
}

std::vector<std::string> split(std::string_view line) {
  constexpr std::string_view kSeparators = " \t\r,;\"";
  std::vector<std::string> fields;
  for (std::size_t begin = line.find_first_not_of(kSeparators); begin != std::string_view::npos;) {
    const std::size_t end = line.find_first_of(kSeparators, begin);
    fields.emplace_back(line.substr(begin, end - begin));
    begin = line.find_first_not_of(kSeparators, end);
  }
  return fields;
}

bool is_data(const Row& row) { return row.fields[0].find_first_of("0123456789+-.") == 0; }

}  // namespace

std::string read_text(const std::filesystem::path& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = read_file(path);
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

std::vector<double> Row::numbers(std::size_t first, std::size_t count) const {
  if (fields.size() != first + count) {
    throw Error(place + ": expected " + std::to_string(first + count) + " fields, found " +
                std::to_string(fields.size()));
  }
  std::vector<double> values;
  for (std::size_t i = first; i < fields.size(); ++i) {
    const std::optional<double> value = parse_number(fields[i]);
    if (!value) throw Error(place + ": field " + std::to_string(i + 1) + " must be a finite number");
    values.push_back(*value);
  }
  return values;
}

std::optional<Row> RowReader::next() {
  while (position_ < text_.size()) {
    const std::size_t end = std::min(text_.find('\n', position_), text_.size());
    const std::string_view line = std::string_view(text_).substr(position_, end - position_);
    position_ = end + 1;
    ++line_;
    std::vector<std::string> fields = split(line.substr(0, line.find('#')));
    if (!fields.empty()) return Row{file_ + ", line " + std::to_string(line_), std::move(fields)};
  }
  return std::nullopt;
}

std::optional<Row> RowReader::next_data() {
  std::optional<Row> row = next();
  while (row && !is_data(*row)) row = next();
  return row;
}

std::vector<Row> read_rows(const std::filesystem::path& path) {
  std::vector<Row> rows;
  RowReader reader(path);
  while (std::optional<Row> row = reader.next()) rows.push_back(std::move(*row));
  return rows;
}

std::vector<Row> take_titles(std::vector<Row>& rows) {
  const auto data = std::ranges::find_if(rows, is_data);
  std::vector<Row> titles(rows.begin(), data);
  rows.erase(rows.begin(), data);
  return titles;
}

std::optional<double> parse_number(std::string_view text) { return parse<double>(text); }

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse<std::int64_t>(text); }

std::optional<std::int64_t> parse_seconds_as_ns(std::string_view text) {
  static_assert(std::numeric_limits<long double>::digits >= 64,
                "a Unix time needs 61 bits to the nanosecond");
  const std::optional<long double> seconds = parse<long double>(text);
  if (!seconds || std::abs(*seconds) > 9e9L) return std::nullopt;
  return std::llround(*seconds * kNsPerSecond);
}

std::string format_ns_as_seconds(std::int64_t time_ns) {
  const std::string fraction = std::to_string(kNsPerSecond + std::abs(time_ns % kNsPerSecond)).substr(1);
  return (time_ns < 0 ? "-" : "") + std::to_string(std::abs(time_ns / kNsPerSecond)) + "." + fraction;
}

std::string format_fixed(double value, int decimals) {
  if (std::abs(value) < 0.5 * std::pow(10, -decimals)) value = 0;  // not "-0.000"
  std::array<char, 400> text{};                                    // the largest double has 309 digits
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr};
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

}  // namespace anyrig
