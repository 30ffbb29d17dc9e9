#pragma once

#include <memory>
#include <string>

#include "view/view_sink.hpp"

namespace anyrig {

// `target` is an .rrd file to write, or the port of a Rerun viewer on this machine, or empty for Rerun's
// usual port. Throws Error.
std::unique_ptr<ViewSink> open_sink(const std::string& target, bool overwrite);

}  // namespace anyrig
