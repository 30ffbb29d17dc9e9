#include "pipeline/networks.hpp"

#include "geometry/error.hpp"
#include "io/recording.hpp"
#include "learned/bridged_odometry.hpp"
#include "learned/streamrig/odometry.hpp"
#include "learned/window_registration.hpp"
#include "odometry/guided_odometry.hpp"
#include "pipeline/network_registration.hpp"
#include "pipeline/place_model.hpp"

namespace anyrig {
namespace {

void use_side_windows(std::shared_ptr<GeometryNetwork> network, SlamOptions& options) {
  constexpr int kKeyframesPerTry = 3;
  options.side_windows = std::make_shared<SideWindows>(std::move(network));
  options.annotators.emplace_back(attach_picture);
  options.atlas.registration = std::make_shared<MatchingFirst>(
      std::make_shared<WindowRegistration>(options.side_windows), kKeyframesPerTry);
}

}  // namespace

void use_networks(const NetworkOptions& networks, SlamOptions& options) {
  use_place_model(networks, options);
  if (networks.odometry != "sparse" && !networks.model)
    throw Error("--odometry " + networks.odometry + " runs on a network; give its checkpoint with --model");
  if (networks.odometry != "streamrig" && networks.streamrig != StreamRigSettings())
    throw Error(
        "--front-end, --block and --long-history are for --odometry streamrig; add that, or drop them");
  if (!networks.model) return;
  const NetworkChoice choice = networks.choose(*networks.model);
  if (networks.odometry == "window") {
    use_window_odometry(load_geometry_network(choice), {}, options);
  } else if (networks.odometry == "sparse") {
    if (!use_magma(choice, options)) assist_sparse_odometry(load_geometry_network(choice), options);
  } else {
    options.odometry = streamrig_odometry(choice, networks.streamrig, networks.notices);
  }
}

void use_window_odometry(std::shared_ptr<GeometryNetwork> network, const WindowOptions& window,
                         SlamOptions& options) {
  use_side_windows(network, options);
  options.lockstep = true;
  options.odometry = [network = std::move(network), window](const Rig& rig, const OdometryOptions& own) {
    return std::make_unique<GuidedOdometry>(
        std::make_unique<WindowGuide>(network, rig, own.rig_is_guessed, window), own);
  };
}

void assist_sparse_odometry(std::shared_ptr<GeometryNetwork> network, SlamOptions& options) {
  use_side_windows(std::move(network), options);
  options.odometry = [windows = options.side_windows](const Rig& rig, const OdometryOptions& own) {
    return std::make_unique<BridgedOdometry>(make_sparse_odometry(rig, own), windows);
  };
}

SelfCalibration placeholder_calibration(const Recording& recording, std::optional<double> baseline_m) {
  const Rig rig = placeholder_rig(recording.streams(), baseline_m.value_or(1));
  SelfCalibration found{{rig, CalibrationTrust::kGuessed, std::vector<double>(rig.size())}};
  if (rig.size() > 1 && !baseline_m) found.take_spacing_as_unit();
  return found;
}

}  // namespace anyrig
