#pragma once

#include <tuple>

#include "map/records.hpp"

// The fields of each structure, in stored order. One list serves both writing and reading.
namespace anyrig {

// The fields that follow it in a list are missing from older formats.
struct SinceVersion {
  int version;
};
inline constexpr SinceVersion kSinceVersion2{2};

inline auto fields(Intrinsics& x) {
  return std::tie(x.model, x.width, x.height, x.fx, x.fy, x.cx, x.cy, x.coefficients);
}
inline auto fields(Similarity& x) { return std::tie(x.rigid, x.scale); }
inline auto fields(AnchoredPoint& x) { return std::tie(x.anchor, x.direction, x.inverse_distance); }
inline auto fields(PointEstimate& x) { return std::tie(x.point, x.inverse_distance_sigma); }
inline auto fields(Appearance& x) { return std::tie(x.patch.pixels, x.patch.offset, x.direction_from_patch); }
inline auto fields(Landmark& x) {
  return std::tie(x.id, x.point, x.inverse_distance_sigma, x.appearance, x.rgb, x.borrowed);
}
inline auto fields(Observation& x) {
  return std::tie(x.landmark, x.pixel, x.whitening, x.inverse_range_per_m);
}
inline auto fields(View& x) {
  return std::tie(x.camera, x.time_ns, x.rig_from_cam, x.observations, x.descriptors, x.place, kSinceVersion2,
                  x.embedding, x.picture);
}
inline auto fields(Frame& x) {
  return std::tie(x.time_ns, x.odom_from_rig, x.velocity, x.units_per_m, x.views);
}
inline auto fields(Keyframe& x) {
  return std::tie(static_cast<Frame&>(x), x.id, x.scale_sigma, x.provisional, kSinceVersion2, x.guided);
}
inline auto fields(LocalFrame& x) { return std::tie(x.reference, x.reference_from_rig, x.frame); }
inline auto fields(Source& x) {
  return std::tie(x.inputs, x.depth, x.depth_units_per_m, x.fps, kSinceVersion2, x.topics, x.masks,
                  x.side_by_side);
}
inline auto fields(PlaceModelId& x) { return std::tie(x.id, x.threshold); }
inline auto fields(RunStart& x) {
  return std::tie(x.rig, x.trust, x.clock_offsets_s, x.source, x.unit_is_spacing, kSinceVersion2, x.name,
                  x.place_model);
}
inline auto fields(Submap& x) {
  return std::tie(x.rig, x.piece, x.scale_source, x.keyframes, x.landmarks, x.frames);
}
inline auto fields(std::pair<LandmarkId, LandmarkId>& x) { return std::tie(x.first, x.second); }
inline auto fields(Loop& x) {
  return std::tie(x.old_keyframe, x.new_keyframe, x.old_from_new, x.information, x.same_landmarks);
}
inline auto fields(Rejection& x) { return std::tie(x.old_keyframe, x.new_keyframe, x.reason); }
inline auto fields(Solution::Pose& x) { return std::tie(x.keyframe, x.world_from_rig); }
inline auto fields(Solution::Point& x) { return std::tie(x.landmark, x.in_world); }
inline auto fields(Solution::CameraChange& x) {
  return std::tie(x.old_from_new_mount, x.clock_offset_s, x.internal_sigma, x.mount_sigma);
}
inline auto fields(Solution::Run& x) { return std::tie(x.rig, x.cameras, x.scale_sigma, x.refined); }
inline auto fields(Solution& x) { return std::tie(x.runs, x.poses, x.points); }
inline auto fields(Grid& x) { return std::tie(x.width, x.height, x.focal, x.centre); }
inline auto fields(DepthImage& x) { return std::tie(x.keyframe, x.rig_from_cam, x.grid, x.cells); }
inline auto fields(SubmapDepth& x) { return std::tie(x.images); }
inline auto fields(Merge& x) { return std::tie(x.runs); }

template <typename T>
concept Structure = requires(T value) { fields(value); };

}  // namespace anyrig
