#include "fleet/packing.hpp"

#include <libdeflate.h>

#include "fleet/submap_columns.hpp"
#include "map/encoding.hpp"

namespace anyrig::fleet {
namespace {

// The columns, then the rest of the record as a map stores it.
constexpr std::size_t kTapes = kSubmapColumns + 1;

// Every record is sent, if only as an empty one, so that both sides count alike.
void keep_only(const Layers& layers, Record& record) {
  if (auto* const start = std::get_if<RunStart>(&record)) {
    start->source = {};
  } else if (auto* const solution = std::get_if<Solution>(&record)) {
    solution->points.clear();
  } else if (auto* const depth = std::get_if<SubmapDepth>(&record)) {
    if (!layers.depth) depth->images.clear();
  } else if (auto* const submap = std::get_if<Submap>(&record)) {
    for (LocalFrame& local : submap->frames) {
      for (View& view : local.frame.views) view.observations.clear();
    }
    for (Keyframe& keyframe : submap->keyframes) {
      for (View& view : keyframe.views) {
        if (!layers.pictures) view.picture.clear();
      }
    }
  }
}

}  // namespace

std::string pack(Record record, const Layers& layers) {
  keep_only(layers, record);
  std::vector<Tape> tapes(kTapes);
  if (auto* const submap = std::get_if<Submap>(&record)) {
    pass_columns(tapes, *submap);
    remove_columns(*submap);
  }
  std::size_t kind = record.index();
  std::string rest = encode(record);
  tapes.back().pass(kind);
  tapes.back().pass(rest);
  return compress(tapes);
}

Record unpack(std::string bytes) {
  std::vector<Tape> tapes = decompress(std::move(bytes), kTapes);
  std::size_t kind = 0;
  std::string rest;
  tapes.back().pass(kind);
  tapes.back().pass(rest);
  Record record = decode(kind, rest);
  if (auto* const submap = std::get_if<Submap>(&record)) {
    remove_columns(*submap);
    pass_columns(tapes, *submap);
    record = decode(kind, encode(record));  // what is stored must pass the checks of whoever reads it
  }
  for (const Tape& tape : tapes) tape.expect_end();
  return record;
}

Digest extend(Digest digest, const Record& record) {
  Record exact = record;
  keep_only({}, exact);
  if (auto* const submap = std::get_if<Submap>(&exact)) remove_columns(*submap);
  if (auto* const start = std::get_if<RunStart>(&exact)) start->name.clear();
  const std::string bytes = encode(exact);
  return libdeflate_crc32(digest, bytes.data(), bytes.size());
}

}  // namespace anyrig::fleet
