#pragma once

namespace anyrig {

// True after Ctrl-C or SIGTERM; a second signal ends the process. Signals are caught from the first call on,
// so a command that never asks is simply ended by them.
bool interrupted();

}  // namespace anyrig
