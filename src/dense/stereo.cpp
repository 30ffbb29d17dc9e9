#include "dense/stereo.hpp"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "dense/correlation.hpp"
#include "dense/semi_global.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kMinGuides = 8;
constexpr std::size_t kWitnesses = 4;
constexpr int kFineLayers = 7;
constexpr float kMinScore = 0.5;
constexpr float kMatchSigmaCells = 0.25;  // on the fine grid, at a perfect score

struct Partner {
  const Shot* shot;
  Vec3f position;  // in the reference's frame
  float sideways;  // the part of its distance that lies across a typical ray
  double merit;
};

std::vector<Partner> choose_partners(const Shot& shot, Shots nearby, float typical_inverse_range) {
  // Up to the first of these angles parallax adds precision; beyond the second the windows look too
  // different.
  constexpr double kEnoughRad = 0.08;
  constexpr double kTooFarRad = 0.12;
  constexpr double kMinOverlap = 0.2;
  std::vector<Partner> partners;
  for (const Shot* const other : nearby) {
    const bool is_simultaneous = other->keyframe == shot.keyframe;
    if (is_simultaneous == (other->camera == shot.camera)) continue;
    const double overlap = other->share_seen_of(shot);
    const Vec3f position = shot.from(*other).translation().cast<float>();
    std::vector<float> across;
    across.reserve(shot.guides.size());
    for (const Shot::Guide& guide : shot.guides) across.push_back(guide.bearing.cross(position).norm());
    const float sideways = median(std::move(across));
    if (overlap < kMinOverlap || sideways == 0) continue;
    const double precision = std::min(1.0, sideways * typical_inverse_range / kEnoughRad);
    const double likeness = std::min(1.0, kTooFarRad / (position.norm() * typical_inverse_range));
    // Only a second camera sees depth straight ahead, and is not fooled by what moves.
    partners.push_back(
        {other, position, sideways, overlap * precision * likeness * likeness + (is_simultaneous ? 1 : 0)});
  }
  std::ranges::stable_sort(partners, std::greater{}, &Partner::merit);
  partners.resize(std::min(partners.size(), kWitnesses));
  return partners;
}

std::vector<Witness> witnesses_of(const Shot& shot, const std::vector<Partner>& partners,
                                  Picture Shot::* picture) {
  std::vector<Witness> witnesses;
  witnesses.reserve(partners.size());
  for (const Partner& partner : partners)
    witnesses.push_back({&(partner.shot->*picture), partner.shot->from(shot)});
  return witnesses;
}

// A smooth surface through the coarse estimates, so that the fine windows follow slopes but not noise.
cv::Mat1f smoothed(const cv::Mat1f& layers) {
  constexpr float kMaxChange = 1;
  cv::Mat1f medians;
  cv::Mat1f means;
  cv::medianBlur(layers, medians, 5);
  cv::blur(medians, means, {5, 5});
  means.copyTo(medians, cv::abs(means - medians) < kMaxChange);
  return medians;
}

cv::Mat1f doubled(const cv::Mat1f& coarse) {
  cv::Mat1f fine(coarse.size() * 2);
  const auto beside = [](int at, int size) {
    return std::clamp(at / 2 + (at % 2 == 0 ? -1 : 1), 0, size - 1);
  };
  for (int y = 0; y < fine.rows; ++y) {
    const float* const near = coarse[y / 2];
    const float* const far = coarse[beside(y, coarse.rows)];
    for (int x = 0; x < fine.cols; ++x)
      fine(y, x) = (2 * near[x / 2] + near[beside(x, coarse.cols)] + far[x / 2]) / 4;
  }
  return fine;
}

// The coarse cells that are blank beside a strong edge. Their windows match that edge, which would give a
// roof a fringe of sky.
cv::Mat1b fringes(const Picture& fine) {
  constexpr float kMinContrastShare = 0.1;
  const auto contrast = [&](int side) {
    cv::Mat1f spread;
    cv::morphologyEx(fine.grey, spread, cv::MORPH_GRADIENT, cv::Mat1b::ones(side, side));
    return halved(spread);
  };
  return contrast(3) < kMinContrastShare * contrast(7);
}

// Fine cells by which the cell's matches move together per unit of inverse range.
float sensitivity(const Shot& shot, const std::vector<Partner>& partners, int x, int y) {
  const Vec3f bearing = bearing_of(shot.coarse.grid, x, y);
  float squares = 0;
  for (const Partner& partner : partners) squares += bearing.cross(partner.position).squaredNorm();
  return shot.fine.grid.focal * std::sqrt(squares);
}

}  // namespace

DepthMap match_depth(const Shot& shot, Shots nearby) {
  DepthMap depth(shot.coarse.grid);
  if (shot.guides.size() < kMinGuides) return depth;
  std::vector<float> guides(shot.guides.size());
  std::ranges::transform(shot.guides, guides.begin(), &Shot::Guide::inverse_range);
  const std::vector<Partner> partners = choose_partners(shot, nearby, median(guides));
  if (partners.empty()) return depth;

  // The coarse sweep covers the landmarks' ranges and a margin, in steps of about a cell.
  const float farthest = 0.5F * quantile(guides, 0.02);
  const float span = 1.5F * quantile(guides, 0.98) - farthest;
  const float widest = std::ranges::max(partners, {}, &Partner::sideways).sideways;
  const int layers = static_cast<int>(std::clamp(span * widest * depth.grid.focal, 16.0F, 64.0F));
  const float step = span / static_cast<float>(layers - 1);
  const Peaks rough =
      find_peaks(support_along_paths(correlate(shot.coarse, witnesses_of(shot, partners, &Shot::coarse),
                                               cv::Mat1f(depth.bgr.size(), farthest), step, layers)));

  // The fine sweep goes one coarse step to either side.
  const cv::Mat1f first = smoothed(rough.layer) * step + (farthest - step);
  const float fine_step = 2 * step / (kFineLayers - 1);
  std::vector<cv::Mat1f> scores =
      correlate(shot.fine, witnesses_of(shot, partners, &Shot::fine), doubled(first), fine_step, kFineLayers);
  for (cv::Mat1f& layer : scores) layer = halved(layer);
  const Peaks peaks = find_peaks(scores);
  const cv::Mat1b is_fringe = fringes(shot.fine);

  for (int y = 0; y < depth.grid.height; ++y) {
    for (int x = 0; x < depth.grid.width; ++x) {
      const float layer = peaks.layer(y, x);
      const float score = peaks.score(y, x);
      if (score < kMinScore || layer == 0 || layer == kFineLayers - 1 || is_fringe(y, x) != 0) continue;
      const float inverse = first(y, x) + layer * fine_step;
      depth.set(x, y, inverse,
                inverse * sensitivity(shot, partners, x, y) * score * score / kMatchSigmaCells);
    }
  }
  return depth;
}

}  // namespace anyrig
