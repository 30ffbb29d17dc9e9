#include "fleet/outbox.hpp"

#include <algorithm>

#include "fleet/submap_columns.hpp"
#include "map/store.hpp"

namespace anyrig::fleet {

// The map is open only for each read: an open one would keep its run from sealing it.
bool Outbox::catch_up() {
  constexpr std::size_t kMaxCount = 256;
  const std::size_t before = size();
  Store::open(map_path_).read_from(before, kMaxCount, [this](const Record& record) { note(record); });
  return size() < before + kMaxCount;
}

void Outbox::note(const Record& record) {
  Prefix prefix{extend(prefixes_.back().digest, record), prefixes_.back().next_landmark};
  if (std::holds_alternative<RunStart>(record)) newest_start_ = size();
  if (const auto* const submap = std::get_if<Submap>(&record)) {
    for (const Keyframe& keyframe : submap->keyframes)
      newest_poses_[submap->piece] = {keyframe.time_ns, keyframe.odom_from_rig};
    if (!submap->landmarks.empty())
      prefix.next_landmark = std::max(prefix.next_landmark, submap->landmarks.back().id + 1);
  }
  prefixes_.push_back(prefix);
}

Record Outbox::as_sent(Record record, std::size_t index) const {
  // Earlier runs may be anyone's, and then only belong to the map.
  if (auto* const start = std::get_if<RunStart>(&record)) start->name = index == newest_start_ ? name_ : "";
  if (auto* const submap = std::get_if<Submap>(&record)) {
    // An atlas keeps the look that a landmark first came with.
    for (Landmark& landmark : submap->landmarks) {
      if (landmark.id < prefixes_[index].next_landmark) landmark.appearance = blank_appearance();
    }
  }
  return record;
}

Delivery Outbox::delivery_after(std::size_t stored, const std::optional<Layers>& layers) const {
  constexpr std::size_t kEnoughBytes = 64 << 10;  // little is sent twice if the link breaks
  Delivery delivery{.name = name_, .total = size()};
  delivery.first = std::min(stored, delivery.total);
  delivery.digest = prefixes_[delivery.first].digest;
  if (!layers) return delivery;
  delivery.layers = *layers;
  const std::size_t last = std::min(delivery.total, delivery.first + kMaxRecordsPerDelivery);
  const Store store = Store::open(map_path_);
  for (std::size_t next = delivery.first, bytes = 0; next < last && bytes < kEnoughBytes; ++next) {
    store.read_from(next, 1, [&](const Record& record) {
      bytes += delivery.records.emplace_back(pack(as_sent(record, next), *layers)).size();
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
