#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace anyrig {

// The file's text, without a byte order mark.
std::string read_text(const std::filesystem::path& path);

struct Row {
  std::string place;  // "FILE, line N", for messages
  std::vector<std::string> fields;

  // `count` numbers from field `first` on. Throws Error if the row has anything else there.
  std::vector<double> numbers(std::size_t first, std::size_t count) const;
};

// Fields are separated by spaces, tabs, commas or semicolons. Empty rows and `#` comments are left out.
class RowReader {
 public:
  explicit RowReader(const std::filesystem::path& path) : file_(path.string()), text_(read_text(path)) {}

  // Empty at the end.
  std::optional<Row> next();
  // Passes over titles, as take_titles() does.
  std::optional<Row> next_data();

 private:
  std::string file_;
  std::string text_;
  std::size_t position_ = 0;
  int line_ = 0;
};

std::vector<Row> read_rows(const std::filesystem::path& path);

// Removes the rows before the first that starts with a digit or sign, and returns them.
std::vector<Row> take_titles(std::vector<Row>& rows);

// Each is empty unless the whole text is one finite number.
std::optional<double> parse_number(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<std::int64_t> parse_seconds_as_ns(std::string_view text);  // exact

std::string format_ns_as_seconds(std::int64_t time_ns);  // exact
std::string format_fixed(double value, int decimals);

std::string lower_case(std::string text);

}  // namespace anyrig
