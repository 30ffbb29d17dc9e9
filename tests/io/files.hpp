#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include <gmock/gmock.h>

#include "geometry/error.hpp"

namespace anyrig {

namespace fs = std::filesystem;

// Gives each test an empty folder of its own.
class InFolder : public testing::Test {
 protected:
  InFolder() {
    std::string name = testing::TempDir() + "anyrig-XXXXXX";
    folder = mkdtemp(name.data());
  }
  ~InFolder() override { fs::remove_all(folder); }

  fs::path write(const fs::path& name, std::string_view bytes) const {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }

  fs::path folder;
};

// Whether `action` throws an Error whose message holds all the phrases.
template <class Action>
testing::AssertionResult refuses(const Action& action, std::initializer_list<std::string_view> phrases) {
  try {
    action();
  } catch (const Error& error) {
    for (const std::string_view phrase : phrases) {
      if (std::string_view(error.what()).find(phrase) != std::string_view::npos) continue;
      return testing::AssertionFailure() << "no `" << phrase << "` in: " << error.what();
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "accepted";
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

}  // namespace anyrig
