#pragma once

#include <string>

#include "map/records.hpp"

namespace anyrig::fleet {

// What a server wants besides the core layer.
struct Layers {
  bool depth = false;
  bool pictures = false;

  bool operator==(const Layers&) const = default;
};

// A record as it is sent; docs/fleet.md lists what that leaves out and rounds. Throws Error if it is too
// large.
std::string pack(Record record, const Layers& layers);

// Throws Error for bytes that pack() cannot have made.
Record unpack(std::string bytes);

// Tells maps apart: a checksum of their records so far, from the parts that packing leaves as they are. That
// of no records is 0.
using Digest = std::uint32_t;
Digest extend(Digest digest, const Record& record);

}  // namespace anyrig::fleet
