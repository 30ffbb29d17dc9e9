#include "dense/semi_global.hpp"

#include "dense/picture.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dense/semi_global.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace anyrig::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// What a path pays to move by one layer, and by more.
constexpr float kStepPenalty = 0.1;
constexpr float kJumpPenalty = 1.0;

// Paths that go dx to the side with each row.
void follow_paths(const std::vector<cv::Mat1f>& scores, int dx, bool downwards,
                  std::vector<cv::Mat1f>& totals) {
  const hn::CappedTag<float, Picture::kWidthStep> floats;
  const int layers = static_cast<int>(scores.size());
  const auto [width, height] = scores[0].size();
  // The last row holds the best of the others. Paths start in the column at each side.
  cv::Mat1f before(layers + 1, width + 2, 0.0F);
  cv::Mat1f now = before.clone();
  for (int row = 0; row < height; ++row, cv::swap(before, now)) {
    const int y = downwards ? row : height - 1 - row;
    std::fill_n(now[layers] + 1, width, -kJumpPenalty);
    for (int layer = 0; layer < layers; ++layer) {
      const float* const same = before[layer] + 1 - dx;
      const float* const farther = before[std::max(layer - 1, 0)] + 1 - dx;
      const float* const nearer = before[std::min(layer + 1, layers - 1)] + 1 - dx;
      const float* const best_before = before[layers] + 1 - dx;
      const float* const score = scores[layer][y];
      float* const path = now[layer] + 1;
      float* const best = now[layers] + 1;
      float* const total = totals[layer][y];
      for (int x = 0; x < width; x += static_cast<int>(hn::Lanes(floats))) {
        const auto at = [&](const float* values) HWY_ATTR { return hn::LoadU(floats, values + x); };
        const auto stepped = hn::Sub(hn::Max(at(farther), at(nearer)), hn::Set(floats, kStepPenalty));
        const auto smooth = hn::Sub(hn::Max(at(same), stepped), at(best_before));
        const auto value = hn::Add(at(score), hn::Max(smooth, hn::Set(floats, -kJumpPenalty)));
        hn::StoreU(value, floats, path + x);
        hn::StoreU(hn::Max(at(best), value), floats, best + x);
        hn::StoreU(hn::Add(at(total), value), floats, total + x);
      }
    }
  }
}

void keep_better(const cv::Mat1f& scores, int layer, Peaks& peaks) {
  const hn::CappedTag<float, Picture::kWidthStep> floats;
  const std::size_t cells = scores.total();
  for (std::size_t cell = 0; cell < cells; cell += hn::Lanes(floats)) {
    const auto score = hn::LoadU(floats, scores[0] + cell);
    const auto better = hn::Gt(score, hn::LoadU(floats, peaks.score[0] + cell));
    hn::BlendedStore(score, better, floats, peaks.score[0] + cell);
    hn::BlendedStore(hn::Set(floats, static_cast<float>(layer)), better, floats, peaks.layer[0] + cell);
  }
}

}  // namespace
}  // namespace anyrig::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace anyrig {

HWY_EXPORT(follow_paths);
HWY_EXPORT(keep_better);

std::vector<cv::Mat1f> support_along_paths(const std::vector<cv::Mat1f>& scores) {
  std::vector<cv::Mat1f> totals(scores.size());
  for (cv::Mat1f& total : totals) total = cv::Mat1f::zeros(scores[0].size());
  for (const bool downwards : {true, false}) {
    for (const int dx : {-1, 0, 1}) HWY_DYNAMIC_DISPATCH(follow_paths)(scores, dx, downwards, totals);
  }
  return totals;
}

Peaks find_peaks(const std::vector<cv::Mat1f>& scores) {
  const int layers = static_cast<int>(scores.size());
  Peaks peaks{cv::Mat1f::zeros(scores[0].size()), scores[0].clone()};
  for (int layer = 1; layer < layers; ++layer) HWY_DYNAMIC_DISPATCH(keep_better)(scores[layer], layer, peaks);
  for (int cell = 0; cell < peaks.layer.rows * peaks.layer.cols; ++cell) {
    const int layer = static_cast<int>(peaks.layer(cell));
    if (layer == 0 || layer == layers - 1) continue;
    const float rise = peaks.score(cell) - scores[layer - 1](cell);
    const float fall = peaks.score(cell) - scores[layer + 1](cell);
    peaks.layer(cell) += (rise - fall) / (2 * (rise + fall));
  }
  return peaks;
}

}  // namespace anyrig
#endif
