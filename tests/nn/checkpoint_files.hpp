#pragma once

#include <fstream>

#include <ATen/ops/arange.h>

#include "nn/near.hpp"

namespace anyrig::nn {

using namespace std::string_literals;

// What PyTorch 2.10 pickles for this, with b = arange(6.).view(2, 3):
//   {"model_state_dict": {"module.a": Parameter(b), "module.b": b[:, 1:].t(), "module.c": tensor(1.5,
//   bfloat16)},
//    "config": {"rate": 0.25, "taps": [4, -300]}, "args": Namespace(x=1), "optimizer": {0: b}}
inline const std::string kPickle =
    "\200\2}q\0(X\20\0\0\0model_state_dictq\1ccollections\nOrderedDict\nq\2)Rq\3(X\10\0\0\0module.aq\4cto"
    "rch._utils\n_rebuild_parameter\nq\5ctorch._utils\n_rebuild_tensor_v2\nq\6((X\7\0\0\0storageq\7ctorch"
    "\nFloatStorage\nq\10X\1\0\0\0000q\11X\3\0\0\0cpuq\nK\6tq\13QK\0K\2K\3\206q\14K\3K\1\206q\15\211h\2)R"
    "q\16tq\17Rq\20\210h\2)Rq\21\207q\22Rq\23X\10\0\0\0module.bq\24h\6((h\7h\10h\11h\nK\6tq\25QK\1K\2K\2"
    "\206q\26K\1K\3\206q\27\211h\2)Rq\30tq\31Rq\32X\10\0\0\0module.cq\33h\6((h\7ctorch\nBFloat16Storage\n"
    "q\34X\1\0\0\0001q\35h\nK\1tq\36QK\0))\211h\2)Rq\37tq Rq!uX\6\0\0\0configq\42}q#(X\4\0\0\0rateq$G\77"
    "\320\0\0\0\0\0\0X\4\0\0\0tapsq%]q&(K\4J\324\376\377\377euX\4\0\0\0argsq'cargparse\nNamespace\nq()"
    "\201q)}q*X\1\0\0\0xq+K\1sbX\11\0\0\0optimizerq,}q-K\0h\6((h\7h\10h\11h\nK\6tq.QK\0K\2K\3\206q/K\3K\1"
    "\206q0\211h\2)Rq1tq2Rq3su."s;

inline std::string little_endian(std::uint64_t value, int bytes) {
  return {reinterpret_cast<const char*>(&value), std::size_t(bytes)};
}

// With `wide`, sizes and offsets stand in the extra fields, as in files over 4 GB.
inline std::string archive_of(const std::string& pickle, bool wide = false) {
  const Tensor floats = at::arange(6, at::kFloat);
  const std::map<std::string, std::string> files{
      {"m/data.pkl", pickle},
      {"m/data/0", {static_cast<const char*>(floats.const_data_ptr()), 24}},
      {"m/data/1", "\xc0\x3f"}};
  std::string body, directory;
  for (const auto& [name, bytes] : files) {
    const auto narrow = [&](std::uint64_t value) { return little_endian(wide ? ~0U : value, 4); };
    const std::string size = little_endian(bytes.size(), 8);
    const std::string extra = wide ? c10::str("\1\0\x18\0"s, size, size, little_endian(body.size(), 8)) : "";
    directory += c10::str("PK\1\2", std::string(16, 0), narrow(bytes.size()), narrow(bytes.size()),
                          little_endian(name.size(), 2), little_endian(extra.size(), 2), std::string(10, 0),
                          narrow(body.size()), name, extra);
    body += c10::str("PK\3\4", std::string(22, 0), little_endian(name.size(), 4), name, bytes);
  }
  return c10::str(body, directory, "PK\5\6", std::string(8, 0), little_endian(directory.size(), 4),
                  little_endian(body.size(), 6));
}

inline Checkpoint read_bytes(const std::string& bytes) {
  const TemporaryFile file;
  std::ofstream(file.path, std::ios::binary) << bytes;
  return read_checkpoint(file.path);
}

inline std::string safetensors_of(const Checkpoint& checkpoint) {
  const TemporaryFile file;
  write_safetensors(file.path, checkpoint);
  return c10::str(std::ifstream(file.path, std::ios::binary).rdbuf());
}

inline Checkpoint mixed() {
  const Tensor values = seeded_tensor("values", {3, 5});
  return {{{"a \"half\"\n", values.to(at::kBFloat16)},
           {"b", values.t()},
           {"empty", values.slice(0, 0, 0)},
           {"scalar", values[0][0].to(at::kDouble)}},
          {{"note", "é\\"}}};
}

}  // namespace anyrig::nn
