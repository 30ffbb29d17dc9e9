#pragma once

#include <nanobind/nanobind.h>

namespace anyrig::python {

void bind_jobs(nanobind::module_& module);
void bind_trackers(nanobind::module_& module);

}  // namespace anyrig::python
