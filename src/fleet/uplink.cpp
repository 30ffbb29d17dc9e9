#include "fleet/uplink.hpp"

#include <random>

#include "geometry/error.hpp"

namespace anyrig::fleet {
namespace {

using namespace std::chrono_literals;

constexpr auto kIdlePause = 250ms;
constexpr auto kRetryPause = 500ms;
constexpr auto kPoseWait = 3s;  // at the end, for the server to map more of what it has
constexpr std::size_t kSlowestBytesPerMs = 10;

std::uint64_t random_sender() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>(1)(device);
}

}  // namespace

UplinkOptions uplink_to(const Endpoint& server, const std::string& name) {
  check_name(name);
  return {name, [server, open = load_links()] { return open(server, Link::Role::kConnect); }};
}

Uplink::Uplink(const std::filesystem::path& map_path, UplinkOptions options)
    : options_(std::move(options)),
      outbox_(map_path, options_.name),
      sender_(random_sender()),
      thread_([this](const std::stop_token& stop) { work(stop); }) {}

UplinkStatus Uplink::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

UplinkStatus Uplink::finish(double patience_s, const std::function<bool()>& give_up) {
  {
    std::unique_lock lock(mutex_);
    is_complete_ = true;
    changed_.notify_all();
    std::size_t progress = 0;
    for (Clock::time_point advanced = Clock::now(); !(give_up && give_up()); changed_.wait_for(lock, 50ms)) {
      const std::size_t count = status_.records + (status_.is_delivered ? status_.mapped : status_.delivered);
      if (std::exchange(progress, count) != count) advanced = Clock::now();
      const std::chrono::duration<double> stalled = Clock::now() - advanced;
      if (status_.is_refused || stalled.count() > patience_s) break;
      if (status_.is_delivered && (status_.mapped == status_.records || stalled > kPoseWait)) break;
    }
  }
  thread_ = {};
  link_.reset();
  try {
    while (!outbox_.catch_up()) continue;  // so that the count of what is left is right
  } catch (const Error& error) {
    status_.problem = error.what();
  }
  status_.records = outbox_.size();
  return status_;
}

void Uplink::work(const std::stop_token& stop) {
  UplinkStatus status;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested() && !status.is_refused) {
    const bool is_complete = is_complete_;
    lock.unlock();
    bool has_more = false;
    try {
      has_more = exchange(status, is_complete, stop);
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      status.problem = error.what();
      receipt_.reset();
    }
    if (options_.on_status) options_.on_status(status);
    lock.lock();
    status_ = status;
    changed_.notify_all();
    if (has_more) continue;
    changed_.wait_for(lock, stop, status.problem.empty() ? kIdlePause : kRetryPause,
                      [&] { return is_complete_ != is_complete; });
  }
}

// One delivery and its receipt. Returns whether the next should follow at once.
bool Uplink::exchange(UplinkStatus& status, bool is_complete, const std::stop_token& stop) {
  const bool has_read_all = outbox_.catch_up();
  status.records = outbox_.size();
  if (!link_) link_ = options_.connect();

  // Only the server knows what it has and wants, so the first delivery on a link is empty.
  Delivery delivery = receipt_ && has_read_all ? outbox_.delivery_after(receipt_->stored, receipt_->layers)
                                               : outbox_.delivery_after(outbox_.size(), std::nullopt);
  delivery.sender = sender_;
  delivery.is_complete = is_complete && has_read_all;
  const std::string message = encode(delivery);
  status.bytes_sent += message.size();
  const auto answer = link_->ask(message, 5s + 1ms * (message.size() / kSlowestBytesPerMs), stop);
  if (!answer) {
    link_.reset();
    throw Error("no server answers");
  }
  try {
    receipt_ = decode_receipt(*answer);
  } catch (const Error& error) {
    receipt_ = {Receipt::Verdict::kRefused, std::string("the server's answer is unusable: ") + error.what()};
  }
  status.is_refused = receipt_->verdict == Receipt::Verdict::kRefused;
  if (receipt_->verdict != Receipt::Verdict::kAccepted) throw Error(receipt_->reason);

  status.problem.clear();
  status.delivered = receipt_->agreed;
  status.mapped = std::min(receipt_->mapped, status.records);
  status.is_delivered = delivery.is_complete && status.delivered == status.records;
  if (receipt_->frame) {
    status.frame = receipt_->frame;
    status.pose = outbox_.newest_pose_in(*status.frame);
  }
  return !has_read_all || status.delivered < status.records;
}

}  // namespace anyrig::fleet
