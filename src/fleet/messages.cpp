#include "fleet/messages.hpp"

#include <algorithm>
#include <cmath>

#include "fleet/tape.hpp"
#include "geometry/error.hpp"
#include "map/encoding.hpp"

namespace anyrig::fleet {
namespace {

// Every version must begin like this, so that each side can say why it does not understand the other.
void pass_heading(Tape& tape) {
  constexpr std::string_view kMark = "anyrig";
  std::string mark(kMark);
  tape.pass_bytes(std::as_writable_bytes(std::span(mark)));
  if (mark != kMark) throw Error("it is not an anyrig message");
  const auto pass_version = [&](const std::string& what, std::int64_t ours) {
    std::int64_t theirs = ours;
    tape.pass(theirs);
    if (theirs == ours) return;
    throw Error("it has " + what + " version " + std::to_string(theirs) + ", not " + std::to_string(ours) +
                "; use one release of anyrig on the robots and the server");
  };
  pass_version("protocol", kProtocolVersion);
  pass_version("map format", kFormatVersion);
}

void pass_name(Tape& tape, std::string& name) {
  tape.pass(name);
  if (tape.is_reading()) check_name(name);
}

void pass(Tape& tape, Layers& layers) {
  tape.pass(layers.depth);
  tape.pass(layers.pictures);
}

void pass(Tape& tape, Delivery& delivery) {
  pass_name(tape, delivery.name);
  tape.pass(delivery.sender);
  tape.pass(delivery.first);
  tape.pass(delivery.digest);
  tape.pass(delivery.total);
  tape.pass(delivery.is_complete);
  pass(tape, delivery.layers);
  tape.pass_each(delivery.records, [&](std::string& record) {
    if (delivery.records.size() > kMaxRecordsPerDelivery) throw Error("it holds too many records");
    tape.pass(record);
  });
}

void pass(Tape& tape, CommonFrame& frame) {
  tape.pass(frame.piece);
  auto& [rigid, scale] = frame.common_from_odom;
  tape.pass_bytes(std::as_writable_bytes(std::span(rigid.data(), SE3::num_parameters)));
  tape.pass_bytes(std::as_writable_bytes(std::span(&scale, 1)));
  const bool is_pose = rigid.params().allFinite() && std::abs(rigid.unit_quaternion().norm() - 1) < 1e-6;
  if (tape.is_reading() && !(is_pose && scale > 0 && std::isfinite(scale)))
    throw Error("its pose is impossible");
  tape.pass_each(frame.robots, [&](std::string& name) { pass_name(tape, name); });
}

void pass(Tape& tape, Receipt& receipt) {
  tape.pass(receipt.verdict);
  if (receipt.verdict > Receipt::Verdict::kRefused) throw Error("its verdict is unknown");
  tape.pass(receipt.reason);
  std::ranges::replace_if(receipt.reason, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  tape.pass(receipt.stored);
  tape.pass(receipt.agreed);
  tape.pass(receipt.mapped);
  pass(tape, receipt.layers);
  bool has_frame = receipt.frame.has_value();
  tape.pass(has_frame);
  if (has_frame) pass(tape, receipt.frame ? *receipt.frame : receipt.frame.emplace());
}

void check_length(const std::string& bytes) {
  if (bytes.size() > kMaxMessageBytes)
    throw Error("it is longer than the limit of " + std::to_string(kMaxMessageBytes >> 20) + " MiB");
}

template <typename Message>
std::string write_message(Message& message) {
  Tape tape;
  pass_heading(tape);
  pass(tape, message);
  check_length(tape.bytes());
  return tape.bytes();
}

template <typename Message>
Message read_message(std::string bytes) {
  check_length(bytes);
  Tape tape(std::move(bytes));
  pass_heading(tape);
  Message message;
  pass(tape, message);
  tape.expect_end();
  return message;
}

}  // namespace

void check_name(const std::string& name) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  if (name.empty() || name.size() > 64 || name.find_first_not_of(kAllowed) != std::string::npos ||
      name.starts_with('.') || name.starts_with('-')) {
    throw Error("a robot's name must be 1 to 64 of a-z, A-Z, 0-9, _, - and ., and not begin with - or .");
  }
}

std::string encode(Delivery delivery) { return write_message(delivery); }
std::string encode(Receipt receipt) { return write_message(receipt); }
Delivery decode_delivery(std::string bytes) { return read_message<Delivery>(std::move(bytes)); }
Receipt decode_receipt(std::string bytes) { return read_message<Receipt>(std::move(bytes)); }

}  // namespace anyrig::fleet
