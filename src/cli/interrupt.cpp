#include "cli/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <mutex>

namespace anyrig {
namespace {

std::atomic<bool> signalled = false;

void on_signal(int /*signal*/) {
  signalled = true;
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
}

}  // namespace

bool interrupted() {
  static std::once_flag catching;
  std::call_once(catching, [] {
    std::signal(SIGINT, on_signal);
    std::signal(SIGTERM, on_signal);
  });
  return signalled;
}

}  // namespace anyrig
