#include "pipeline/network_registration.hpp"

#include "learned/magma/registration.hpp"
#include "learned/picture.hpp"
#include "learned/window_registration.hpp"

namespace anyrig {
namespace {

class Counted final : public Registration {
 public:
  Counted(std::unique_ptr<Registration> inner, std::shared_ptr<RegistrationCounts> counts)
      : inner_(std::move(inner)), counts_(std::move(counts)) {}

  std::variant<Loop, RejectionReason> relate(const Submap& old, const Submap& current) const override {
    auto answer = inner_->relate(old, current);
    ++counts_->asked;
    counts_->believed += std::holds_alternative<Loop>(answer) ? 1 : 0;
    return answer;
  }

 private:
  std::unique_ptr<Registration> inner_;
  std::shared_ptr<RegistrationCounts> counts_;
};

std::unique_ptr<Registration> load_registration(const NetworkChoice& choice) {
  if (std::unique_ptr<MagmaNetwork> magma = load_magma(choice))
    return std::make_unique<MagmaRegistration>(std::move(magma));
  return std::make_unique<WindowRegistration>(std::make_shared<SideWindows>(load_geometry_network(choice)));
}

}  // namespace

bool use_magma(const NetworkChoice& choice, SlamOptions& options) {
  std::unique_ptr<MagmaNetwork> magma = load_magma(choice);
  if (!magma) return false;
  options.annotators.emplace_back(attach_picture);
  options.atlas.registration =
      std::make_shared<MatchingFirst>(std::make_shared<MagmaRegistration>(std::move(magma)), /*stride=*/3);
  return true;
}

std::shared_ptr<const RegistrationCounts> use_merge_model(const NetworkChoice& choice,
                                                          MergeOptions& options) {
  auto counts = std::make_shared<RegistrationCounts>();
  options.needs_pictures = true;
  options.atlas.registration = std::make_shared<MatchingFirst>(
      std::make_shared<Counted>(load_registration(choice), counts), /*stride=*/1);
  return counts;
}

}  // namespace anyrig
