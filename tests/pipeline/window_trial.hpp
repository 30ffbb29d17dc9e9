#pragma once

#include "geometry/trajectory_error.hpp"
#include "pipeline/networks.hpp"
#include "pipeline/stand_in.hpp"

namespace anyrig {

// A car's two cameras, of which the second fires 30 ms late.
inline sim::SimulationOptions assisted_drive(Trajectory path, double size) {
  Intrinsics lens = sim::named_rig("stereo", size)[0].lens.intrinsics();
  lens.cx = (lens.width - 1) / 2.0;
  lens.cy = (lens.height - 1) / 2.0;
  return {.rig = {{Lens(lens), SE3()}, {Lens(lens), SE3::transX(0.54)}},
          .path = std::move(path),
          .seed = 5,
          .cameras = {{}, {.phase_s = 0.03}},
          .noise_grey = 2};
}

// A run that is kept in memory.
struct Trial {
  Trial(const KnownFootage& footage, const Rig& rig, const SlamOptions& options, bool refine) {
    std::vector<Submap> submaps;
    SlamLoop loop(
        [&](const Record& record) {
          if (const auto* const submap = std::get_if<Submap>(&record)) submaps.push_back(*submap);
        },
        options.atlas, options.pace());
    loop.start({rig, options.trust},
               {.rig_is_guessed = options.trust == CalibrationTrust::kGuessed,
                .describe_keyframes = !options.odometry_only,
                .annotators = options.annotators},
               options.odometry);
    for (const Image& image : footage.images) {
      if (image.camera < std::ssize(rig)) loop.add(image);
    }
    loop.conclude(refine);
    std::map<int, Trajectory> groups;
    for (const Submap& submap : submaps) loop.atlas().poses_of_newest_run().add_poses(submap, groups);
    for (auto& [group, trajectory] : groups) pieces.push_back(std::move(trajectory));
    std::ranges::stable_sort(pieces, std::greater{}, &Trajectory::size);
    loops = loop.atlas().loop_count();
    keyframes = static_cast<int>(loop.atlas().map().nodes.size());
    final_rig = loop.atlas().solution().rig;
    warnings = loop.odometry().warnings();
    if (!pieces.empty() && pieces.front().size() > 2)
      error = evaluate(associate(pieces.front(), footage.truth, 1), /*with_scale=*/rig.size() == 1);
  }

  std::vector<Trajectory> pieces;  // the largest first
  TrajectoryError error;           // of that one
  int loops = 0;
  int keyframes = 0;
  Rig final_rig;
  std::vector<std::string> warnings;
};

}  // namespace anyrig
