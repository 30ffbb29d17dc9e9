#include "calibration/hand_eye.hpp"

#include <algorithm>
#include <cmath>

#include <Eigen/Eigenvalues>

#include "calibration/degree.hpp"
#include "calibration/nearest_rotation.hpp"
#include "calibration/scale_rectification.hpp"
#include "geometry/statistics.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kMinMotions = 10;

double duration_s(const Trajectory& poses) {
  return to_seconds(poses.back().time_ns - poses.front().time_ns);
}

// What both cameras did over one stretch of time, each in its own frame at the start.
struct Motion {
  SE3 primary, assistant;
  double duration_s;
};

// From each of the assistant's poses to its first that is at least `span_ns` later.
std::vector<Motion> motions_of(const Trajectory& primary, const Trajectory& assistant, TimeNs offset_ns,
                               TimeNs span_ns) {
  std::vector<Motion> motions;
  for (const TimedPose& from : assistant) {
    const auto to = std::ranges::lower_bound(assistant, from.time_ns + span_ns, {}, &TimedPose::time_ns);
    if (to == assistant.end()) break;
    const auto start = interpolate(primary, from.time_ns + offset_ns);
    const auto end = interpolate(primary, to->time_ns + offset_ns);
    if (!start || !end) continue;
    motions.push_back({start->inverse() * *end, from.world_from_rig.inverse() * to->world_from_rig,
                       to_seconds(to->time_ns - from.time_ns)});
  }
  return motions;
}

// The correlation of the two turning rates, under the rotation that suits them best.
double agreement(std::span<const Motion> motions) {
  if (motions.size() < kMinMotions) return 0;
  Eigen::Matrix<double, 6, Eigen::Dynamic> rates(6, motions.size());
  for (Eigen::Index i = 0; const Motion& motion : motions) {
    rates.col(i++) =
        (Vec6() << motion.primary.so3().log(), motion.assistant.so3().log()).finished() / motion.duration_s;
  }
  rates.colwise() -= Vec6(rates.rowwise().mean());
  const Mat3 products = rates.topRows<3>().lazyProduct(rates.bottomRows<3>().transpose());
  return nearest_rotation(products).matrix().cwiseProduct(products).sum() /
         (rates.topRows<3>().norm() * rates.bottomRows<3>().norm() + 1e-12);
}

Vec3 median_of(std::span<const Vec3> vectors) {
  Vec3 middle;
  for (int axis = 0; axis < 3; ++axis) {
    std::vector<double> values;
    for (const Vec3& vector : vectors) values.push_back(vector[axis]);
    middle[axis] = median(std::move(values));
  }
  return middle;
}

double median_distance(std::span<const Vec3> vectors, const Vec3& from) {
  std::vector<double> distances;
  for (const Vec3& vector : vectors) distances.push_back((vector - from).norm());
  return median(std::move(distances));
}

// Where the assistant went, in the primary's frame and unit, if it sits at `position`.
Vec3 assistant_travel(const Motion& motion, const Vec3& position) {
  return motion.primary * position - position;
}

// Both cameras turn about the same axes. That leaves one angle open on flat ground, which the travel closes.
SO3 fit_rotation(std::span<const Motion> motions, const Vec3& position) {
  constexpr double kTravelWeight = 1e-3;  // in squared radians
  Mat3 turns = Mat3::Zero();
  Mat3 travels = Mat3::Zero();
  for (const Motion& motion : motions) {
    turns += motion.primary.so3().log() * motion.assistant.so3().log().transpose();
    travels += assistant_travel(motion, position) * motion.assistant.translation().transpose();
  }
  return nearest_rotation(turns / static_cast<double>(motions.size()) + kTravelWeight * travels.normalized());
}

// The axis of nearly all the turning, as on flat ground; else zero.
Vec3 only_axis(std::span<const Motion> motions) {
  constexpr double kMinOtherShare = 0.1;
  Mat3 turns = Mat3::Zero();
  for (const Motion& motion : motions)
    turns += motion.primary.so3().log() * motion.primary.so3().log().transpose();
  Eigen::SelfAdjointEigenSolver<Mat3> solver;
  const Vec3 amounts = solver.computeDirect(turns).eigenvalues();
  return amounts[1] < kMinOtherShare * amounts[2] ? Vec3(solver.eigenvectors().col(2)) : Vec3::Zero();
}

// Least squares on assistant_travel() = scale * rotation * the assistant's own travel. The units drift, so
// each stretch of `window` motions has its own scale, which is eliminated.
std::optional<Vec3> fit_position(std::span<const Motion> motions, const SO3& rotation, std::size_t window) {
  constexpr double kMinTurning = 0.05;  // in squared radians
  constexpr double kFirm = 1e3;
  constexpr double kFaint = 0.01;
  Mat3 normal = Mat3::Zero();
  Vec3 sum = Vec3::Zero();
  for (std::size_t start = 0; start < motions.size(); start += window) {
    Eigen::Matrix<double, 5, 5> products = decltype(products)::Zero();
    for (const Motion& motion : motions.subspan(start, std::min(window, motions.size() - start))) {
      Eigen::Matrix<double, 3, 5> rows;
      rows << motion.primary.rotationMatrix() - Mat3::Identity(), motion.primary.translation(),
          rotation * motion.assistant.translation();
      products += rows.transpose() * rows;
    }
    products -= (products.col(4) * products.row(4) / (products(4, 4) + 1e-18)).eval();
    normal += products.topLeftCorner<3, 3>();
    sum -= products.col(3).head<3>();
  }
  if (normal.trace() < kMinTurning) return std::nullopt;
  // Along an only axis, a tenth of a degree in the rotation would pass for a metre.
  const Vec3 axis = only_axis(motions);
  const Mat3 hold = kFirm * axis * axis.transpose() + kFaint * Mat3::Identity();
  return (normal + normal.trace() * hold).inverse() * sum;
}

}  // namespace

std::optional<TimeNs> find_clock_offset(const Trajectory& primary, const Trajectory& assistant) {
  constexpr TimeNs kSpanNs = 150'000'000;
  constexpr TimeNs kCoarseStepNs = 20'000'000;
  constexpr TimeNs kFineStepNs = 500'000;
  constexpr double kMinAgreement = 0.8;
  if (primary.empty() || assistant.empty()) return std::nullopt;
  // Over a short stretch, any two smooth curves agree.
  const auto overlap_enough = [&](TimeNs offset_ns) {
    const TimeNs from_ns = std::max(primary.front().time_ns, assistant.front().time_ns + offset_ns);
    const TimeNs until_ns = std::min(primary.back().time_ns, assistant.back().time_ns + offset_ns);
    return to_seconds(until_ns - from_ns) > std::min(duration_s(primary), duration_s(assistant)) / 2;
  };
  const auto search = [&](TimeNs centre_ns, TimeNs reach_ns, TimeNs step_ns) {
    std::pair best{0.0, centre_ns};
    for (TimeNs offset_ns = centre_ns - reach_ns; offset_ns <= centre_ns + reach_ns; offset_ns += step_ns) {
      if (overlap_enough(offset_ns))
        best = std::max(best, {agreement(motions_of(primary, assistant, offset_ns, kSpanNs)), offset_ns});
    }
    return best;
  };
  const auto [score, offset_ns] =
      search(search(0, kMaxClockOffsetNs, kCoarseStepNs).second, kCoarseStepNs, kFineStepNs);
  return score > kMinAgreement ? std::optional(offset_ns) : std::nullopt;
}

std::optional<SE3> mounting_in_one_map(const Trajectory& primary, const Trajectory& assistant) {
  constexpr std::size_t kWindow = 10;
  constexpr double kMaxWobble = 0.3;  // in spacings
  constexpr double kMaxWobbleRad = 2 * kDegree;
  const std::vector<SE3> mountings = mountings_of(primary, assistant);
  std::vector<double> scales;
  std::vector<Vec3> positions;
  std::vector<Vec3> turns;
  const SO3 near = mountings.empty() ? SO3() : mountings[mountings.size() / 2].so3();
  for (std::size_t start = 0; start + kWindow <= mountings.size(); start += kWindow) {
    const auto window = std::span(mountings).subspan(start, kWindow);
    const std::optional<double> scale = rectifying_scale(window, 1);
    if (!scale) continue;
    scales.push_back(*scale);
    for (const SE3& mounting : window) {
      positions.emplace_back(*scale * mounting.translation());
      turns.push_back((near.inverse() * mounting.so3()).log());
    }
  }
  if (scales.empty()) return std::nullopt;
  const Vec3 position = median_of(positions);
  const Vec3 turn = median_of(turns);
  if (median_distance(positions, position) > kMaxWobble || median_distance(turns, turn) > kMaxWobbleRad)
    return std::nullopt;
  return SE3(near * SO3::exp(turn), position / median(scales));
}

std::optional<SE3> mounting_from_motion(const Trajectory& primary, const Trajectory& assistant) {
  constexpr TimeNs kSpanNs = 1'000'000'000;
  constexpr double kSteadyUnitS = 10;
  constexpr int kRounds = 20;
  const std::vector<Motion> motions = motions_of(primary, assistant, 0, kSpanNs);
  if (motions.size() < kMinMotions) return std::nullopt;
  const double period_s = duration_s(assistant) / static_cast<double>(assistant.size());
  const auto window = static_cast<std::size_t>(std::ceil(kSteadyUnitS / period_s));
  SE3 mounting;
  for (int round = 0; round < kRounds; ++round) {
    mounting.so3() = fit_rotation(motions, mounting.translation());
    const std::optional<Vec3> position = fit_position(motions, mounting.so3(), window);
    if (!position) return std::nullopt;
    mounting.translation() = *position;
  }
  return mounting;
}

}  // namespace anyrig
