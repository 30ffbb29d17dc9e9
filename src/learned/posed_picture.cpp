#include "learned/posed_picture.hpp"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "calibration/nearest_rotation.hpp"
#include "calibration/pose_correction.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

Vec2 pixel_of(const Intrinsics& pinhole, const Vec3& point) {
  return {pinhole.cx + pinhole.fx * point.x() / point.z(), pinhole.cy + pinhole.fy * point.y() / point.z()};
}

double typical_depth(const cv::Mat1f& depth) {
  constexpr std::size_t kStride = 37;
  std::vector<float> values;
  for (std::size_t i = 0; i < depth.total(); i += kStride) {
    if (const float value = depth(static_cast<int>(i)); value > 0) values.push_back(value);
  }
  return values.empty() ? 1 : median(std::move(values));
}

// So coarse that the errors of a network's poses and depth move it by about a cell.
cv::Mat1b thumbnail_of(const PosedPicture& picture) {
  constexpr double kCells = 5000;
  const double factor = std::min(1.0, std::sqrt(kCells / static_cast<double>(picture.bgr.total())));
  cv::Mat grey;
  cv::cvtColor(picture.bgr, grey, cv::COLOR_BGR2GRAY);
  cv::resize(grey, grey, {}, factor, factor, cv::INTER_AREA);
  return grey;
}

// Bilinear, at shares of the image's width and height.
double sample_at(const cv::Mat1b& image, const Eigen::Array2d& shares) {
  const Eigen::Array2d size(image.cols, image.rows);
  const Eigen::Array2d place = (shares * size - 0.5).max(0).min(size - 1.001);
  const Eigen::Array2i corner = place.cast<int>();
  const Eigen::Array2d part = place - corner.cast<double>();
  const auto along = [&](int y) {
    return std::lerp(1.0 * image(y, corner.x()), 1.0 * image(y, corner.x() + 1), part.x());
  };
  return std::lerp(along(corner.y()), along(corner.y() + 1), part.y());
}

// The sums for one block's correlation.
struct Block {
  static constexpr int kSide = 8;

  Mat3 moments = Mat3::Zero();  // of (own, other, 1)

  bool is_shared() const { return moments(2, 2) >= 0.6 * kSide * kSide; }
  Mat2 covariance() const {
    const Vec2 mean = moments.topRightCorner<2, 1>() / moments(2, 2);
    return moments.topLeftCorner<2, 2>() / moments(2, 2) - mean * mean.transpose();
  }
};

std::vector<Block> compare_blocks(const PosedPicture& first, const PosedPicture& second) {
  constexpr double kHiddenRatio = 1.4;
  const cv::Mat1b own = thumbnail_of(first);
  const cv::Mat1b other = thumbnail_of(second);
  const SE3 second_from_first = second.window_from_cam.inverse() * first.window_from_cam;
  const int columns = own.cols / Block::kSide + 1;
  std::vector<Block> blocks(columns * (own.rows / Block::kSide + 1));
  for (int y = 0; y < own.rows; ++y) {
    for (int x = 0; x < own.cols; ++x) {
      const Vec3 bearing =
          Vec3(((x + 0.5) * first.bgr.cols / own.cols - 0.5 - first.pinhole.cx) / first.pinhole.fx,
               ((y + 0.5) * first.bgr.rows / own.rows - 0.5 - first.pinhole.cy) / first.pinhole.fy, 1)
              .normalized();
      const float inverse_range = first.inverse_range(bearing);
      if (inverse_range == 0) continue;
      const Vec3 point = second_from_first * Vec3(bearing / inverse_range);
      const double ratio = point.norm() * second.inverse_range(point.normalized());
      if (!(ratio > 0 && ratio < kHiddenRatio)) continue;
      const Eigen::Array2d pixel = pixel_of(second.pinhole, point);
      const Vec3 sample(
          own(y, x), sample_at(other, (pixel + 0.5) / Eigen::Array2d(second.bgr.cols, second.bgr.rows)), 1);
      blocks[y / Block::kSide * columns + x / Block::kSide].moments += sample * sample.transpose();
    }
  }
  return blocks;
}

}  // namespace

float PosedPicture::inverse_range(const Vec3& bearing) const {
  const Vec2 pixel = pixel_of(pinhole, bearing).array() + 0.5;
  if (!(bearing.z() > 0 && pixel.minCoeff() >= 0 && pixel.x() < depth.cols && pixel.y() < depth.rows))
    return 0;
  const float value = depth(static_cast<int>(pixel.y()), static_cast<int>(pixel.x()));
  return value > 0 ? static_cast<float>(bearing.z()) / value : 0;
}

bool is_sane(std::span<const GeometryNetwork::Output> outputs, std::size_t count) {
  static constexpr double kHuge = 1e6;
  return outputs.size() == count && std::ranges::all_of(outputs, [](const GeometryNetwork::Output& output) {
           const Intrinsics& lens = output.intrinsics;
           const Eigen::Array4d shares =
               Eigen::Array4d(lens.fx, lens.fy, lens.cx, lens.cy) / std::max(lens.width, lens.height);
           return (output.window_from_cam.params().array().abs() < kHuge).all() &&
                  (shares > 0.01 && shares < 100).all() &&
                  cv::checkRange(output.depth, /*quiet=*/true, nullptr, 0, kHuge);
         });
}

void adopt_outputs(std::span<PosedPicture> pictures, std::span<const GeometryNetwork::Output> outputs,
                   bool correct) {
  const double scene = typical_depth(outputs.front().depth);
  const auto scaling = [&](std::size_t i) {
    return assumed_from_true(outputs[i].intrinsics, pictures[i].pinhole);
  };
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    pictures[i].depth = outputs[i].depth;
    pictures[i].window_from_cam = outputs[i].window_from_cam;
    if (i == 0 || !correct) continue;
    // The correction holds for small steps, so each view hangs on the nearest one before it.
    const SE3 cam_from_window = outputs[i].window_from_cam.inverse();
    const auto gap = [&](const GeometryNetwork::Output& other) {
      const SE3 step = cam_from_window * other.window_from_cam;
      return step.translation().norm() / scene + step.so3().log().norm();
    };
    const std::size_t near = std::ranges::min_element(outputs.first(i), {}, gap) - outputs.begin();
    const SE3 step =
        corrected_motion(cam_from_window * outputs[near].window_from_cam, scaling(near), scaling(i));
    pictures[i].window_from_cam = pictures[near].window_from_cam * step.inverse();
  }
}

Support compare_pictures(const PosedPicture& first, const PosedPicture& second) {
  constexpr double kMinSharedShare = 0.08;
  constexpr double kMinVariance = 9;  // in squared grey levels
  constexpr double kMinCorrelation = 0.7;
  constexpr double kMinAlikeShare = 0.5;
  constexpr int kMinTextured = 5;
  const std::vector<Block> blocks = compare_blocks(first, second);
  int shared = 0;
  int textured = 0;
  int alike = 0;
  for (const Block& block : blocks) {
    if (!block.is_shared()) continue;
    ++shared;
    const Mat2 covariance = block.covariance();
    if (covariance.diagonal().maxCoeff() < kMinVariance) continue;
    ++textured;
    alike += covariance(0, 1) > kMinCorrelation * std::sqrt(covariance(0, 0) * covariance(1, 1)) ? 1 : 0;
  }
  if (shared < kMinSharedShare * static_cast<double>(blocks.size())) return Support::kContradicts;
  if (textured < kMinTextured) return Support::kTooLittle;
  return alike >= kMinAlikeShare * textured ? Support::kAgrees : Support::kContradicts;
}

Similarity fit_window(std::span<const PoseMatch> matches, double scale) {
  Mat3 turns = Mat3::Zero();
  for (const auto& [target, window] : matches) turns += (target.so3() * window.so3().inverse()).matrix();
  const SO3 rotation = nearest_rotation(turns);
  Vec3 shift = Vec3::Zero();
  for (const auto& [target, window] : matches)
    shift += target.translation() - scale * (rotation * window.translation());
  return {{rotation, shift / static_cast<double>(matches.size())}, scale};
}

}  // namespace anyrig
