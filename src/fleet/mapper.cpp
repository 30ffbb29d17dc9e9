#include "fleet/mapper.hpp"

#include <algorithm>

#include "atlas/joint_atlas.hpp"
#include "map/store.hpp"

namespace anyrig::fleet {
namespace {

constexpr std::size_t kRecordsPerTurn = 4;  // so that one robot's backlog does not hold up the others

}  // namespace

Mapper::Mapper() : thread_([this](const std::stop_token& stop) { work(stop); }) {}

void Mapper::announce(const std::string& name, const std::filesystem::path& map_path,
                      std::size_t record_count) {
  const std::scoped_lock lock(mutex_);
  feeds_.try_emplace(name, Feed{map_path}).first->second.available = record_count;
  announced_.notify_one();
}

Mapper::Progress Mapper::progress(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto feed = feeds_.find(name);
  return feed == feeds_.end() ? Progress() : feed->second.progress;
}

std::vector<std::vector<std::string>> Mapper::groups() const {
  const std::scoped_lock lock(mutex_);
  return groups_;
}

void Mapper::work(const std::stop_token& stop) {
  JointAtlas atlas;
  const auto has_work = [this] {
    return std::ranges::any_of(feeds_, [](const auto& entry) { return entry.second.has_work(); });
  };
  for (;;) {
    std::unique_lock lock(mutex_);
    announced_.wait(lock, stop, has_work);
    Feeds feeds = feeds_;
    lock.unlock();
    for (auto& entry : feeds) {
      if (stop.stop_requested()) return;
      Feed& feed = entry.second;
      if (!feed.has_work()) continue;
      std::size_t& mapped = feed.progress.mapped;
      try {
        Store::open(feed.map_path)
            .read_from(mapped, std::min(kRecordsPerTurn, feed.available - mapped), [&](const Record& record) {
              atlas.add(entry.first, record);
              ++mapped;
            });
      } catch (const std::exception& error) {
        feed.progress.problem = "record " + std::to_string(mapped + 1) + " cannot be mapped: " + error.what();
      }
    }
    if (stop.stop_requested()) return;
    publish(atlas, feeds);
  }
}

void Mapper::publish(const JointAtlas& atlas, const Feeds& advanced) {
  std::vector<std::vector<std::string>> groups = atlas.groups();
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, feed] : advanced) feeds_.at(name).progress = feed.progress;
  for (const std::vector<std::string>& group : groups) {
    for (const std::string& name : group) {
      if (const auto placed = atlas.correction(name))
        feeds_.at(name).progress.frame =
            CommonFrame{placed->piece, placed->correction.world_from_odom, group};
    }
  }
  groups_ = std::move(groups);
}

}  // namespace anyrig::fleet
