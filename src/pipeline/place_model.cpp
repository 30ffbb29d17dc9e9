#include "pipeline/place_model.hpp"

#include "learned/place_network.hpp"

namespace anyrig {

void use_place_model(const NetworkOptions& networks, SlamOptions& options) {
  if (!networks.place_model) return;
  if (options.odometry_only)
    throw Error("--place-model serves place recognition, which --odometry-only turns off; drop one of them");
  const std::shared_ptr<PlaceNetwork> network = load_place_network(networks.choose(*networks.place_model));
  options.place_model = network->id();
  options.annotators.emplace_back([network](View& view, const Lens& /*lens*/, const cv::Mat& pixels) {
    view.embedding = network->describe(pixels);
  });
}

std::optional<std::string> place_model_mismatch(const SlamOptions& options) {
  if (!options.earlier_map) return std::nullopt;
  std::optional<std::string> other;
  Store::open(*options.earlier_map).read([&](const Record& record) {
    const auto* run = std::get_if<RunStart>(&record);
    if (run != nullptr && run->place_model.id != options.place_model.id) other = run->place_model.id;
  });
  if (!other) return std::nullopt;
  const auto name = [](const std::string& id) {
    return id.empty() ? "no place model" : "the place model " + id;
  };
  return "the earlier map was made with " + name(*other) + " and this run with " +
         name(options.place_model.id) + ", so the built-in descriptor compared them";
}

}  // namespace anyrig
