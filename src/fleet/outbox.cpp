#include "fleet/outbox.hpp"

#include <algorithm>

#include "map/store.hpp"

namespace anyrig::fleet {

// The map is open only for each read: an open one would keep its run from sealing it.
bool Outbox::catch_up() {
  constexpr std::size_t kMaxCount = 256;
  const std::size_t before = size();
  Store::open(map_path_).read_from(before, kMaxCount, [this](const Record& record) {
    if (std::holds_alternative<RunStart>(record)) newest_start_ = size();
    digests_.push_back(extend(digests_.back(), record));
    const auto* const submap = std::get_if<Submap>(&record);
    if (submap == nullptr || submap->keyframes.empty()) return;
    newest_poses_[submap->piece] = {submap->keyframes.back().time_ns, submap->keyframes.back().odom_from_rig};
  });
  return size() < before + kMaxCount;
}

Delivery Outbox::delivery_after(std::size_t stored, const std::optional<Layers>& layers) const {
  constexpr std::size_t kEnoughBytes = 256 << 10;  // little is sent twice if the link breaks
  Delivery delivery{.name = name_, .total = size()};
  delivery.first = std::min(stored, delivery.total);
  delivery.digest = digests_[delivery.first];
  if (!layers) return delivery;
  delivery.layers = *layers;
  const std::size_t last = std::min(delivery.total, delivery.first + kMaxRecordsPerDelivery);
  const Store store = Store::open(map_path_);
  for (std::size_t next = delivery.first, bytes = 0; next < last && bytes < kEnoughBytes; ++next) {
    store.read_from(next, 1, [&](Record record) {
      // Earlier runs may be anyone's, and then only belong to the map.
      if (auto* const start = std::get_if<RunStart>(&record))
        start->name = next == newest_start_ ? name_ : "";
      bytes += delivery.records.emplace_back(pack(std::move(record), *layers)).size();
    });
  }
  return delivery;
}

std::optional<TimedPose> Outbox::newest_pose_in(const CommonFrame& frame) const {
  const auto newest = newest_poses_.find(frame.piece);
  if (newest == newest_poses_.end()) return std::nullopt;
  const auto& [time_ns, odom_from_rig] = newest->second;
  return TimedPose{time_ns, frame.common_from_odom * odom_from_rig};
}

}  // namespace anyrig::fleet
