#include "fleet/submap_columns.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <unordered_map>

namespace anyrig::fleet {
namespace {

enum Column : std::uint8_t {
  kCounts,
  kIds,
  kPixels,
  kWhitening,
  kShear,
  kRanges,
  kFirstDescriptors,
  kDescriptorChanges,
  kEmbeddings,
  kAnchors,
  kDirections,
  kDistances,
  kMagnitudes,
  kOffsets,
  kWarps,
  kColours,
  kFlags,
  kFrequencies,  // and one more for each diagonal of a patch's cosine transform
};
static_assert(kFrequencies + 2 * Patch::kSide - 1 == kSubmapColumns);

// Passes a number as its difference from the one before.
class Series {
 public:
  // To the nearest multiple of `step`.
  template <typename Real>
  void pass(Tape& tape, Real& value, double step) {
    value = static_cast<Real>(step * tape.pass_change(std::llround(value / step), previous_));
  }

  // To `bits` bits after the first, which suits any unit, and keeps zero and infinity.
  template <typename Real>
  void pass_leading(Tape& tape, Real& value, int bits) {
    const int dropped = 52 - bits;
    const std::uint64_t rounded = std::bit_cast<std::uint64_t, double>(value) + (1ULL << (dropped - 1));
    const auto kept = tape.pass_change(static_cast<std::int64_t>(rounded >> dropped), previous_);
    value = static_cast<Real>(std::bit_cast<double>(static_cast<std::uint64_t>(kept) << dropped));
  }

 private:
  std::int64_t previous_ = 0;
};

using Square = Eigen::Matrix<float, Patch::kSide, Patch::kSide, Eigen::RowMajor>;

Square cosine_basis() {
  const Square basis = Square::NullaryExpr([](Eigen::Index frequency, Eigen::Index x) {
    return std::cos(std::numbers::pi_v<float> * frequency * (x + 0.5F) / Patch::kSide);
  });
  return basis.rowwise().normalized();
}

class Columns {
 public:
  explicit Columns(std::span<Tape> tapes) : tapes_(tapes) {}

  void pass(View& view) {
    std::int64_t id = 0;
    tapes_[kCounts].pass_each(view.observations, [&](Observation& observation) {
      observation.landmark = static_cast<LandmarkId>(tapes_[kIds].pass_change(observation.landmark, id));
      pass(observation, track_of(view, observation));
    });
    bool is_described = !view.descriptors.empty();
    tapes_[kCounts].pass(is_described);
    if (is_described) view.descriptors.resize(view.observations.size());
    for (std::size_t i = 0; i < view.descriptors.size(); ++i)
      pass(view.descriptors[i], track_of(view, view.observations[i]));
    pass_unit_vector(view.embedding);
  }

  void pass(Landmark& landmark) {
    auto& [anchor, direction, inverse_distance] = landmark.point;
    for (int axis = 0; axis < 3; ++axis) {
      anchor_[axis].pass_leading(tapes_[kAnchors], anchor[axis], 30);
      direction_[axis].pass(tapes_[kDirections], direction[axis], 0x1p-17);
    }
    direction.normalize();
    distance_.pass_leading(tapes_[kDistances], inverse_distance, 13);
    sigma_.pass_leading(tapes_[kMagnitudes], landmark.inverse_distance_sigma, 3);
    pass(landmark.appearance);
    std::int64_t previous = 0;
    for (std::uint8_t& level : landmark.rgb)
      level = static_cast<std::uint8_t>(tapes_[kColours].pass_change(level, previous));
    tapes_[kFlags].pass(landmark.borrowed);
  }

 private:
  // One landmark in one camera changes little from keyframe to keyframe.
  struct Track {
    Series x, y, weight_x, weight_y, range;
    std::optional<Descriptor> descriptor;
  };

  Track& track_of(const View& view, const Observation& observation) {
    return tracks_[std::uint64_t{observation.landmark} * kMaxCameras + view.camera];
  }

  void pass(Observation& observation, Track& track) {
    constexpr double kPixelStep = 1.0 / 32;
    track.x.pass(tapes_[kPixels], observation.pixel.x(), kPixelStep);
    track.y.pass(tapes_[kPixels], observation.pixel.y(), kPixelStep);
    Vec3f& whitening = observation.whitening;
    track.weight_x.pass_leading(tapes_[kWhitening], whitening[0], 3);
    track.weight_y.pass_leading(tapes_[kWhitening], whitening[2], 3);
    Series().pass(tapes_[kShear], whitening[1], whitening[2] / 8);
    track.range.pass_leading(tapes_[kRanges], observation.inverse_range_per_m, 10);
  }

  void pass(Descriptor& descriptor, Track& track) {
    const auto flip = [&, before = track.descriptor.value_or(Descriptor())] {
      std::ranges::transform(descriptor, before, descriptor.begin(), std::bit_xor());
    };
    flip();
    tapes_[track.descriptor ? kDescriptorChanges : kFirstDescriptors].pass_bytes(
        std::as_writable_bytes(std::span(descriptor)));
    flip();
    track.descriptor = descriptor;
  }

  void pass_unit_vector(std::vector<float>& values) {
    double step = 1 / (8 * std::sqrt(static_cast<double>(values.size())));
    Series().pass_leading(tapes_[kCounts], step, 1);
    tapes_[kCounts].pass_each(values, [&](float& value) { Series().pass(tapes_[kEmbeddings], value, step); });
    Eigen::Map<Eigen::VectorXf>(values.data(), std::ssize(values)).normalize();
  }

  void pass(Appearance& appearance) {
    bool is_blank = appearance.direction_from_patch.isZero(0);
    tapes_[kFlags].pass(is_blank);
    if (is_blank) {
      appearance = blank_appearance();
      return;
    }
    for (float& shift : appearance.patch.offset) Series().pass(tapes_[kOffsets], shift, 1.0 / 32);
    auto warp = appearance.direction_from_patch.reshaped();
    float largest = warp.cwiseAbs().maxCoeff();
    warp_size_.pass_leading(tapes_[kMagnitudes], largest, 1);
    for (float& entry : warp) Series().pass(tapes_[kWarps], entry, largest / 64);
    pass(appearance.patch);
  }

  // Alignment ignores contrast, so the error is a share of it.
  void pass(Patch& patch) {
    using Greys = Eigen::Matrix<std::uint8_t, Patch::kSide, Patch::kSide, Eigen::RowMajor>;
    Eigen::Map<Greys> greys(patch.pixels.data());
    Square waves = Square::Zero();
    if (!is_reading()) waves = basis_ * greys.cast<float>() * basis_.transpose();
    const float contrast = waves.reshaped().tail(waves.size() - 1).norm() / Patch::kSide;
    float step = std::max(2.0F, 0.45F * contrast);
    patch_step_.pass_leading(tapes_[kMagnitudes], step, 1);
    for (int row = 0; row < Patch::kSide; ++row) {
      for (int column = 0; column < Patch::kSide; ++column) {
        float& wave = waves(row, column);
        if (std::abs(wave) < 0.65F * step) wave = 0;  // these cost more than they give
        Series().pass(tapes_[kFrequencies + row + column], wave, step);
      }
    }
    if (!is_reading()) return;
    greys = (basis_.transpose() * waves * basis_).unaryExpr([](float grey) {
      return static_cast<std::uint8_t>(grey > 0 ? std::min(grey + 0.5F, 255.0F) : 0);
    });
  }

  bool is_reading() const { return tapes_.front().is_reading(); }

  std::span<Tape> tapes_;
  std::unordered_map<std::uint64_t, Track> tracks_;
  std::array<Series, 3> anchor_, direction_;
  Series distance_, sigma_, warp_size_, patch_step_;
  Square basis_ = cosine_basis();
};

}  // namespace

void pass_columns(std::span<Tape> tapes, Submap& submap) {
  Columns columns(tapes);
  for (Keyframe& keyframe : submap.keyframes) {
    for (View& view : keyframe.views) columns.pass(view);
  }
  std::size_t index = 0;
  for (const LandmarkId id : observed_landmarks(submap.keyframes)) {
    if (index == submap.landmarks.size()) submap.landmarks.emplace_back().id = id;
    columns.pass(submap.landmarks[index++]);
  }
}

void remove_columns(Submap& submap) {
  submap.landmarks.clear();
  for (Keyframe& keyframe : submap.keyframes) {
    for (View& view : keyframe.views) {
      view.observations.clear();
      view.descriptors.clear();
      view.embedding.clear();
    }
  }
}

}  // namespace anyrig::fleet
