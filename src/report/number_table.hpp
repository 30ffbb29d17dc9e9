#pragma once

#include <initializer_list>
#include <string>
#include <vector>

namespace anyrig {

// All of a page's bulk data, as one array of floats: far smaller and quicker to write than JSON.
class NumberTable {
 public:
  void add(std::initializer_list<double> row) { numbers_.insert(numbers_.end(), row.begin(), row.end()); }
  std::size_t size() const { return numbers_.size(); }

  // Appends the floats' little-endian bytes in base 64.
  void append_base64(std::string& text) const;

 private:
  std::vector<float> numbers_;
};

}  // namespace anyrig
