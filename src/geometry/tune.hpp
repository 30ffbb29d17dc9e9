#pragma once
#include <cstdlib>
#include <cstdio>
#define TUNE(name, value) ([] { static const double v = std::getenv(#name) ? std::atof(std::getenv(#name)) : (value); return v; }())
#define TUNEF(name, value) static_cast<float>(TUNE(name, value))
