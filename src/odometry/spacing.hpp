#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "geometry/lens.hpp"

namespace anyrig {

// The pixels in use in one image, for keeping tracks apart.
class Spacing {
 public:
  Spacing(int width, int height, float spacing_px)
      : spacing_px_(spacing_px),
        columns_(static_cast<int>(static_cast<float>(width) / spacing_px) + 3),
        rows_(static_cast<int>(static_cast<float>(height) / spacing_px) + 3),
        newest_in_cell_(columns_ * rows_, -1) {}

  // With room for about `count` tracks.
  static Spacing for_tracks(const Lens& lens, int count) {
    return {lens.width(), lens.height(),
            static_cast<float>(0.8 * std::sqrt(1.0 * lens.width() * lens.height() / count))};
  }

  Spacing emptied() const {
    Spacing empty = *this;
    empty.entries_.clear();
    std::ranges::fill(empty.newest_in_cell_, -1);
    return empty;
  }

  void add(const Vec2f& pixel) {
    int& newest = newest_in_cell_[cell_of(pixel)];
    entries_.push_back({pixel, std::exchange(newest, static_cast<int>(entries_.size()))});
  }

  // Whether no pixel in use is within `share`, at most 1, of the spacing.
  bool is_clear(const Vec2f& pixel, float share) const {
    const float limit = share * share * spacing_px_ * spacing_px_;
    const int centre = cell_of(pixel);
    for (const int row : {centre, centre - columns_, centre + columns_}) {
      for (const int cell : {row, row - 1, row + 1}) {
        for (int i = newest_in_cell_[cell]; i >= 0; i = entries_[i].older) {
          if ((entries_[i].pixel - pixel).squaredNorm() < limit) return false;
        }
      }
    }
    return true;
  }

  // Adds the pixel if it is clear.
  bool claim(const Vec2f& pixel, float share) {
    const bool clear = is_clear(pixel, share);
    if (clear) add(pixel);
    return clear;
  }

 private:
  struct Entry {
    Vec2f pixel;
    int older;
  };

  int cell_of(const Vec2f& pixel) const {
    const Eigen::Vector2i cell = (pixel / spacing_px_).cast<int>();
    return std::clamp(cell.y() + 1, 1, rows_ - 2) * columns_ + std::clamp(cell.x() + 1, 1, columns_ - 2);
  }

  float spacing_px_;
  int columns_, rows_;
  std::vector<int> newest_in_cell_;
  std::vector<Entry> entries_;
};

}  // namespace anyrig
