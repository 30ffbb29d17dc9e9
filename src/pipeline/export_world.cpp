#include "pipeline/export_world.hpp"

#include "geometry/error.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

std::string percent(double share) { return format_fixed(100 * share, 0) + " %"; }

std::string describe(const Ground& ground, bool is_metric) {
  return "Found the ground along " + percent(ground.seen_share) + " of the path, " +
         format_fixed(ground.camera_height, 3) + (is_metric ? " m" : " units") +
         " below camera 0 with a spread of " + percent(ground.height_spread) + ". Up is " +
         format_fixed(ground.up.x(), 4) + "," + format_fixed(ground.up.y(), 4) + "," +
         format_fixed(ground.up.z(), 4) + " in the run's world.";
}

// Says what can take the ground's place, if anything is missing.
void check_without_ground(const WorldRequest& request) {
  const std::string problem = "no ground plane was found in the map";
  if (!request.is_metric && request.camera_height_m) {
    throw Error(problem + ", so --camera-height has nothing to measure from; " +
                (request.up ? "check --up" : "if camera 0 was not upright, add --up X,Y,Z") +
                ", or record with more of a textured floor in view");
  }
  if (request.needs_ground && !(request.up && request.camera_height_m))
    throw Error(problem + "; say where it is with --up X,Y,Z and --camera-height METRES");
  if (request.level && !request.up)
    throw Error(problem + "; give the direction with --up X,Y,Z, such as 0,-1,0 if the first image is level");
}

SE3 levelled_from_world(const SE3& world_from_first, const Vec3& up, double height) {
  const Mat3 axes = world_from_first.rotationMatrix();
  // A camera that looks straight down has the top of its image ahead.
  const Vec3 ahead = up.cross(axes.col(2)).norm() > 0.1 ? Vec3(axes.col(2)) : Vec3(-axes.col(1));
  const Vec3 left = up.cross(ahead).normalized();
  const Mat3 world_from_levelled = (Mat3() << left.cross(up), left, up).finished();
  return SE3(Eigen::Quaterniond(world_from_levelled), world_from_first.translation() - height * up).inverse();
}

}  // namespace

ExportWorld choose_world(const SparseModel& model, const WorldRequest& request) {
  ExportWorld world{.ground = find_ground(model, request.up)};
  std::optional<Ground>& ground = world.ground;
  if (ground) {
    world.notes.push_back(describe(*ground, request.is_metric));
    if (request.camera_height_m && request.is_metric) {
      world.notes.emplace_back("Lengths are metres already, so --camera-height changes nothing.");
    } else if (request.camera_height_m) {
      world.export_from_run.scale = *request.camera_height_m / ground->camera_height;
      world.notes.push_back("One of the run's units is " + format_fixed(world.export_from_run.scale, 4) +
                            " m.");
    }
  } else {
    check_without_ground(request);
    world.notes.emplace_back("No ground plane was found.");
    if (request.up && request.camera_height_m) {
      const GroundPatch given{*request.up, *request.camera_height_m};
      ground = {.up = given.up, .camera_height = given.height, .under_stations{model.stations.size(), given}};
      world.notes.back() += " It is taken to lie --camera-height below every keyframe.";
    }
  }
  if (request.level) {
    const SE3 levelled =
        levelled_from_world(model.stations.front().world_from_rig, ground ? ground->up : *request.up,
                            ground ? ground->under_stations.front().height : 0);
    world.export_from_run = world.export_from_run * Similarity{levelled};
  }
  if (ground) ground->transform(world.export_from_run);
  return world;
}

}  // namespace anyrig
