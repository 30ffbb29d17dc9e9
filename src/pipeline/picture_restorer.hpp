#pragma once

#include <memory>

#include "io/recording.hpp"
#include "map/records.hpp"

namespace anyrig {

// A run without a model keeps no pictures. This follows a map's records, and reads them from its recordings.
class PictureRestorer {
 public:
  // Only makes sure that the recording is there, if the record needs it. Throws Error.
  void check(const Record& record);

  // Gives a picture to each keyframe view that can be recognised. Throws Error.
  void apply(Record& record);

 private:
  RunStart run_;
  std::unique_ptr<Recording> recording_;  // the run's, once a picture is missing
};

}  // namespace anyrig
