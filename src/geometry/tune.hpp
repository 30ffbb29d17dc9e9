#pragma once
#include <cstdio>
#include <cstdlib>
#define TUNE(name, value)                                                                 \
  ([] {                                                                                   \
    static const double v = std::getenv(#name) ? std::atof(std::getenv(#name)) : (value); \
    return v;                                                                             \
  }())
#define TUNEF(name, value) static_cast<float>(TUNE(name, value))
