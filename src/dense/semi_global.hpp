#pragma once

#include <vector>

#include <opencv2/core/mat.hpp>

namespace anyrig {

// Semi-global matching (Hirschmüller, 2008): adds to each score those of the best smooth paths that lead to
// it. The six paths all cross the rows, so a whole row advances at once. Widths are as in Picture.
std::vector<cv::Mat1f> support_along_paths(const std::vector<cv::Mat1f>& scores);

// For each cell the layer with the highest score, refined by a parabola unless it is the first or the last.
struct Peaks {
  cv::Mat1f layer;
  cv::Mat1f score;
};
Peaks find_peaks(const std::vector<cv::Mat1f>& scores);

}  // namespace anyrig
