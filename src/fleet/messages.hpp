#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fleet/packing.hpp"

// A robot makes a Delivery several times a second, with or without records, and the server answers each with
// a Receipt.
namespace anyrig::fleet {

constexpr int kProtocolVersion = 1;
constexpr std::size_t kMaxRecordsPerDelivery = 64;

// Throws Error unless the name is safe as a file's name and on a terminal.
void check_name(const std::string& name);

struct Delivery {
  std::string name;
  std::uint64_t sender = 0;  // random for each process
  std::size_t first = 0;     // how many of its map's records come before these
  Digest digest = 0;         // of those
  std::size_t total = 0;     // records in its map
  bool is_complete = false;  // the map will get no more
  Layers layers;             // that the records were packed with
  std::vector<std::string> records;
};

// Where a robot's odometry lies in the frame that it shares with others.
struct CommonFrame {
  int piece = 0;
  Similarity common_from_odom;
  std::vector<std::string> robots;  // that share the frame, itself too
};

struct Receipt {
  enum class Verdict : std::uint8_t { kAccepted, kTryLater, kRefused };

  Verdict verdict = Verdict::kAccepted;
  std::string reason;
  std::size_t stored = 0;  // records under this name, safe on the server's disk
  std::size_t agreed = 0;  // of those, how many this delivery showed to be the robot's own
  std::size_t mapped = 0;
  Layers layers;  // wanted
  std::optional<CommonFrame> frame;
};

std::string encode(Delivery delivery);
std::string encode(Receipt receipt);

// These throw Error for a message that is malformed, too long or of another version.
Delivery decode_delivery(std::string bytes);
Receipt decode_receipt(std::string bytes);

}  // namespace anyrig::fleet
