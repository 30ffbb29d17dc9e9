#include "learned/streamrig/odometry.hpp"

#include "learned/streamrig/guide.hpp"
#include "odometry/guided_odometry.hpp"

namespace anyrig {

OdometryFactory streamrig_odometry(const NetworkChoice& choice, const StreamRigSettings& settings,
                                   const ModelNotices& notices) {
  const std::string name = choice.weights.string();
  bool lacks_front_end = false;
  const auto load =
      reinterpret_cast<decltype(&anyrig_load_streamrig)>(load_from_networks("anyrig_load_streamrig"));
  const std::shared_ptr<const StreamRigNetwork> network(load(choice, [&] {
    lacks_front_end = true;
    return resolve_model(settings.front_end.value_or("map-anything-v1"), notices);
  }));
  if (settings.front_end && !lacks_front_end)
    throw Error(name + " holds its own front end; drop --front-end");

  StreamRigCard card = StreamRigCard::read(network->metadata(), network->cameras(), name);
  card.block = settings.block.value_or(card.block);
  card.long_history = card.long_history || settings.long_history;
  return [=](const Rig& rig, const OdometryOptions& options) {
    return std::make_unique<GuidedOdometry>(std::make_unique<StreamRigGuide>(network, card, name, rig),
                                            options);
  };
}

}  // namespace anyrig
