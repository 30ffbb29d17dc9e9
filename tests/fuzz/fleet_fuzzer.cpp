// An input starts with a letter. A delivery follows `d`, a receipt `r`, and a packed record `p`. Mutations
// hardly get through compression, so after `t` come the plain tapes of records, which two robots then send.

#include <tbb/global_control.h>

#include "atlas/joint_atlas.hpp"
#include "fleet/messages.hpp"
#include "fleet/record_check.hpp"
#include "fleet/submap_columns.hpp"
#include "fuzz/fuzzer.hpp"
#include "fuzz/sample_maps.hpp"

namespace anyrig::fuzz {
namespace {

using namespace fleet;

constexpr std::size_t kTapesPerRecord = kSubmapColumns + 1;

void send_tapes(const std::vector<std::string_view>& parts) {
  RecordCheck check("a");
  JointAtlas atlas;
  std::vector<Tape> tapes;
  for (const std::string_view part : parts) {
    tapes.emplace_back(std::string(part));
    if (tapes.size() < kTapesPerRecord) continue;
    const Record record = unpack(compress(std::exchange(tapes, {})));
    check.check(record);
    check.note(record);
    for (const char* robot : {"a", "b"}) atlas.add(robot, record);
  }
}

}  // namespace

std::vector<std::string> samples() {
  const Layers layers{.depth = true, .pictures = true};
  std::vector<std::string> inputs{"r" +
                                  encode(Receipt{.reason = "why", .frame = CommonFrame{0, {}, {"a", "b"}}})};
  for (const std::vector<Record>& map : sample_maps()) {
    std::vector<std::string> parts;
    for (const Record& record : map) {
      for (const Tape& tape : decompress(pack(record, layers), kTapesPerRecord))
        parts.push_back(tape.bytes());
    }
    inputs.insert(inputs.end(),
                  {"t" + joined(parts), "p" + pack(map[1], layers),
                   "d" + encode(Delivery{.name = "a", .total = 1, .records = {pack(map[0], layers)}})});
  }
  return inputs;
}

void parse(std::string_view bytes) try {
  static const tbb::global_control kOneThread(tbb::global_control::max_allowed_parallelism, 1);
  if (bytes.empty()) return;
  const std::string rest(bytes.substr(1));
  if (bytes[0] == 'd') decode_delivery(rest);
  if (bytes[0] == 'r') decode_receipt(rest);
  if (bytes[0] == 'p') unpack(rest);
  if (bytes[0] == 't') send_tapes(parts_of(rest));
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
}

}  // namespace anyrig::fuzz
