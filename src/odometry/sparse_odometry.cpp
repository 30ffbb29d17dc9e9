#include "odometry/sparse_odometry.hpp"

#include <string>

#include "geometry/error.hpp"
#include "odometry/piece.hpp"

namespace anyrig {

struct SparseOdometry::State {
  State(Rig rig, const OdometryOptions& options)
      : assembler(static_cast<int>(rig.size())),
        cameras(std::move(rig), options.mounts, options.annotators),
        numbering(options.numbering),
        describe_keyframes(options.describe_keyframes) {}

  // Tracking may resume from the last good frame, after a flash or a jolt. A new piece begins once the
  // cameras have shown a few frames of something else, or nothing for too long.
  std::optional<Estimate> process(std::optional<Capture> capture) {
    constexpr int kPatience = 10;
    constexpr int kCostOfTexture = 4;
    if (!capture) return std::nullopt;
    const Frame frame = cameras.begin(std::move(*capture));
    if (std::optional<Estimate> estimate = piece ? piece->track(frame) : std::nullopt) {
      failures = 0;
      return estimate;
    }
    const bool textured = cameras.show_texture();
    failures += textured ? kCostOfTexture : 1;
    if (failures > kPatience) close_piece();
    if (piece || !textured)
      return Estimate{frame.time_ns, TrackingStatus::kLost,
                      piece ? piece->window().piece() : numbering.piece};
    failures = 0;
    return piece.emplace(cameras, numbering, describe_keyframes, submaps).start(frame);
  }

  void close_piece() {
    if (piece) piece->close();
    piece.reset();
  }

  CaptureAssembler assembler;
  Cameras cameras;
  Numbering numbering;
  bool describe_keyframes;
  std::vector<Submap> submaps;
  std::optional<Piece> piece;
  int failures = 0;
};

SparseOdometry::SparseOdometry(Rig rig, const OdometryOptions& options) {
  if (rig.empty() || rig.size() > kMaxCameras) {
    throw Error("a rig has 1 to " + std::to_string(kMaxCameras) + " cameras, not " +
                std::to_string(rig.size()));
  }
  state_ = std::make_unique<State>(std::move(rig), options);
}

SparseOdometry::~SparseOdometry() = default;

std::optional<Estimate> SparseOdometry::add(Image image) {
  return state_->process(state_->assembler.add(std::move(image)));
}

std::optional<Estimate> SparseOdometry::finish() {
  std::optional<Estimate> last = state_->process(state_->assembler.flush());
  state_->close_piece();
  return last;
}

std::vector<Submap> SparseOdometry::take_submaps() { return std::exchange(state_->submaps, {}); }

Submap SparseOdometry::recent_keyframes(int count) const {
  return state_->piece ? state_->piece->window().recent(count) : Submap{};
}

std::vector<TrackedLandmark> SparseOdometry::tracks(int camera) const {
  std::vector<TrackedLandmark> tracks;
  for (const Track& track : state_->cameras.all().at(camera).tracks)
    tracks.push_back({track.pixel(), track.landmark});
  return tracks;
}

void SparseOdometry::offer(int piece, std::vector<Landmark>&& known) {
  if (state_->piece && state_->piece->window().piece() == piece) state_->piece->offer(std::move(known));
}

void SparseOdometry::set_lenses(const Rig& rig) {
  state_->cameras.set_lenses(rig);
  if (state_->piece) state_->piece->follow_lenses();
}

}  // namespace anyrig
