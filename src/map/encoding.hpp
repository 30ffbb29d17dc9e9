#pragma once

#include <string>
#include <string_view>

#include "map/records.hpp"

namespace anyrig {

constexpr int kFormatVersion = 2;

// The bytes of a record, as docs/map-format.md describes them.
std::string encode(const Record& record);

// `kind` is the record's index in Record. Throws Error for bytes that encode() cannot have made.
Record decode(std::size_t kind, std::string_view bytes, int version = kFormatVersion);

}  // namespace anyrig
