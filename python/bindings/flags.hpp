#pragma once

#include <string>

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"

namespace anyrig::python {

// A Python function's arguments, by name.
class Flags {
 public:
  explicit Flags(nb::dict values) : values_(std::move(values)) {}

  // None leaves the field as it is. Raises TypeError.
  template <typename Field>
  void read(const char* name, Field& field) const {
    const nb::object value = values_[name];
    if (!value.is_none() && !nb::try_cast(value, field)) refuse(name, value);
  }

  // One value stands for a list of one.
  template <typename Item>
  void read(const char* name, std::vector<Item>& field) const {
    const nb::object value = values_[name];
    if (value.is_none()) return;
    if (Item item{}; nb::try_cast(value, item)) {
      field = {item};
    } else if (!nb::try_cast(value, field)) {
      refuse(name, value);
    }
  }

  nb::object operator[](const char* name) const { return values_[name]; }

 private:
  [[noreturn]] static void refuse(const std::string& name, nb::handle value) {
    throw nb::type_error((name + " cannot be " + nb::repr(value).c_str()).c_str());
  }

  nb::dict values_;
};

}  // namespace anyrig::python
