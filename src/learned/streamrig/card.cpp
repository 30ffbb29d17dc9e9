#include "learned/streamrig/card.hpp"

#include <cmath>
#include <sstream>

#include "geometry/error.hpp"
#include "io/text.hpp"

namespace anyrig {
namespace {

constexpr std::size_t kNumbersPerCamera = 7;

bool is_same_camera(const double* trained, const double* given) {
  constexpr double kMaxTurnRad = 0.035, kMaxShare = 0.05, kSlackM = 0.01;
  const SE3 was = SE3::exp(Vec6(trained + 1)), is = SE3::exp(Vec6(given + 1));
  const SE3 change = was.inverse() * is;
  return std::abs(given[0] - trained[0]) <= kMaxShare * trained[0] &&
         change.so3().log().norm() <= kMaxTurnRad &&
         change.translation().norm() <= kMaxShare * was.translation().norm() + kSlackM;
}

}  // namespace

StreamRigCard StreamRigCard::read(const std::map<std::string, std::string>& metadata, int cameras,
                                  const std::string& origin) {
  const auto number = [&](const std::string& key, double published, double least, double most) {
    const auto found = metadata.find(key);
    const std::optional<double> value = found == metadata.end() ? published : parse_number(found->second);
    if (!value || *value < least || *value > most)
      throw Error(origin + ": the setting " + key + " makes no sense; train or download the model again");
    return *value;
  };
  const bool is_nclt = cameras == 5;  // else KITTI-360's
  StreamRigCard card{.cameras = cameras,
                     .block = static_cast<int>(number("block", is_nclt ? 24 : 3, 2, kMaxBlock)),
                     .period_ns = std::llround(1e9 * number("period_s", is_nclt ? 0.6 : 0.3, 0, 1e6)),
                     .long_history = number("long_history", 0, 0, 1) != 0};
  if (const auto found = metadata.find("rig"); found != metadata.end()) {
    std::istringstream numbers(found->second);
    for (std::string text; numbers >> text;) card.signature.push_back(parse_number(text).value_or(0));
    card.signature.resize(kNumbersPerCamera * cameras);
  }
  return card;
}

std::map<std::string, std::string> StreamRigCard::metadata() const {
  std::map<std::string, std::string> metadata{{"block", std::to_string(block)},
                                              {"period_s", format_ns_as_seconds(period_ns)},
                                              {"long_history", long_history ? "1" : "0"}};
  for (const double number : signature) metadata["rig"] += format_fixed(number, 6) + ' ';
  return metadata;
}

void StreamRigCard::check(const Rig& pinholes, const std::string& model, const std::string& recording) const {
  if (std::ssize(pinholes) != cameras) {
    throw Error(
        model + " is for a rig of " + std::to_string(cameras) + (cameras == 1 ? " camera" : " cameras") +
        ", and " + recording + " has " + std::to_string(pinholes.size()) +
        "; give as many, in the same order, or train a model for this rig with `anyrig train streamrig`");
  }
  const std::vector<double> given = rig_signature(pinholes);
  std::size_t first = 0;
  while (first < signature.size() && is_same_camera(&signature[first], &given[first]))
    first += kNumbersPerCamera;
  if (first < signature.size()) {
    throw Error(
        model + " knows one rig only, and camera " + std::to_string(first / kNumbersPerCamera) + " of " +
        recording +
        " has another field of view or mount; train a model for this rig with `anyrig train streamrig`");
  }
}

std::vector<double> rig_signature(const Rig& pinholes) {
  std::vector<double> signature;
  for (const Camera& camera : pinholes) {
    signature.push_back(camera.lens.intrinsics().fx);
    const Vec6 twist = camera.rig_from_cam.log();
    signature.insert(signature.end(), twist.begin(), twist.end());
  }
  return signature;
}

}  // namespace anyrig
