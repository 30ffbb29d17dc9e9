#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <string>

#include <nanobind/stl/string.h>

#include "arrays.hpp"
#include "jobs/watcher.hpp"

namespace anyrig::python {

// Passes a job's news to a callback and to Python's logging. An exception there, Ctrl-C's among them,
// interrupts the job.
class PythonWatcher : public Watcher {
 public:
  explicit PythonWatcher(nb::object callback = nb::none()) : callback_(std::move(callback)) {}

  // Does the work without the GIL, and then raises what interrupted it.
  template <typename Work>
  auto watch(const Work& work) {
    std::optional<decltype(work())> result;
    try {
      const nb::gil_scoped_release release;
      result.emplace(work());
    } catch (...) {
      if (!raised_) throw;
    }
    if (raised_) std::rethrow_exception(raised_);
    return std::move(*result);
  }

  void progress(const std::string& task, std::int64_t done, std::int64_t total) override {
    const bool is_new = std::exchange(task_, task) != task;
    if (callback_.is_none() || !(is_due(reported_) || is_new || done == total)) return;
    in_python([&] { callback_(task, done, total); });
  }

  bool interrupted() override {
    if (is_due(asked_)) {
      in_python([] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      });
    }
    return is_interrupted_;
  }

  void notice(const std::string& line) override { log("info", line); }
  void warning(const std::string& line) override { log("warning", line); }

 private:
  using Clock = std::chrono::steady_clock;

  // Taking the GIL from a busy thread costs 5 ms.
  static bool is_due(Clock::time_point& last) {
    if (Clock::now() - last < std::chrono::milliseconds(100)) return false;
    last = Clock::now();
    return true;
  }

  template <typename Call>
  void in_python(const Call& call) {
    const nb::gil_scoped_acquire gil;
    try {
      call();
    } catch (const nb::python_error&) {
      if (!is_interrupted_.exchange(true)) raised_ = std::current_exception();
    }
  }

  void log(const char* level, const std::string& line) {
    in_python(
        [&] { nb::module_::import_("logging").attr("getLogger")("anyrig").attr(level)(text_of(line)); });
  }

  nb::object callback_;
  std::string task_;
  Clock::time_point reported_, asked_;
  std::atomic<bool> is_interrupted_ = false;
  std::exception_ptr raised_;
};

}  // namespace anyrig::python
