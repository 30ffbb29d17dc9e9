#pragma once

#include <vector>

#include "map/records.hpp"

namespace anyrig {

// Moves the records of one map into the numbering of a joint one. The order of its numbers is kept.
class Renumbering {
 public:
  // Takes new numbers from `next`, which all the maps share. Throws Error for a number that is far beyond
  // those seen so far.
  void apply(Record& record, Numbering& next);

 private:
  // The joint number for each of the map's own.
  class Table {
   public:
    template <typename Number>
    void translate(Number& number, Number& next);

   private:
    std::vector<std::uint32_t> numbers_;
    std::size_t uses_ = 0;
  };

  Table pieces_, keyframes_, landmarks_;
};

}  // namespace anyrig
